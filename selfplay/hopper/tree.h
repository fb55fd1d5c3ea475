// One node's arithmetic: PUCT below the root, and at the root that of engine/search/gumbel.py.
#pragma once

#include "hex.h"

constexpr int NO_NODE = -1;
constexpr int WIN = 1000;  // a proof is this, less the moves still to come; negative for a loss

// For the player who makes the move.
struct alignas(16) Edge {
    float prior;  // 0 if the move is not allowed
    float value;  // the q head's, until the move is tried
    int child;
    short visits, proof;

    DEVICE bool is_allowed() const { return prior > 0; }
    DEVICE bool is_tried() const { return visits || proof; }
    DEVICE float worth() const { return proof ? value * (1 + PROOF_BONUS) : value; }
};

struct Node {
    Edge edges[CELLS];
    float value;  // the network's

    // A win at once is the only move, and so is the block of a single threat.
    DEVICE void open(const Board& board, int sign) {
        int wins = 0, threats = 0;
        EACH(cell, CELLS) wins += board.joins_edges(cell, sign), threats += board.joins_edges(cell, -sign);
        wins = warp_sum(wins), threats = warp_sum(threats);
        EACH(cell, CELLS) {
            bool is_allowed = wins           ? board.joins_edges(cell, sign)
                              : threats == 1 ? board.joins_edges(cell, -sign)
                                             : !board.labels[cell];
            short proof = !is_allowed ? 0 : wins ? WIN : threats > 1 ? 1 - WIN : 0;
            edges[cell] = {float(is_allowed), proof > 0 ? 1.f : -1.f, NO_NODE, 0, proof};
        }
        sync_warp();
    }

    DEVICE void take_in(const Heads& heads, View view, float raw_value) {
        float top = -INFINITY, total = 0;
        auto logit = [&](int cell) { return heads.logits[place_of(view.cell_of(cell))]; };
        EACH(cell, CELLS) if (edges[cell].is_allowed()) top = larger(top, logit(cell));
        top = warp_max(top);
        EACH(cell, CELLS) if (edges[cell].is_allowed()) total += expf(logit(cell) - top);
        total = warp_sum(total);
        EACH(cell, CELLS) {
            Edge edge = edges[cell];
            if (!edge.is_allowed()) continue;
            edge.prior = larger(expf(logit(cell) - top) / total, 1e-12f);
            if (!edge.proof) edge.value = tanhf(raw_value + heads.advantages[place_of(view.cell_of(cell))]);
            edges[cell] = edge;
        }
        if (!thread()) value = tanhf(raw_value);
        sync_warp();
    }

    // Its best move's, once that is a win or all moves are lost; otherwise 0.
    DEVICE int proof() const {
        int best = -WIN;
        EACH(cell, CELLS) if (edges[cell].is_allowed()) best = larger<int>(best, edges[cell].proof);
        return warp_max(best);
    }

    DEVICE int puct_choice(float urge) const {
        Argmax best;
        EACH(cell, CELLS) {
            Edge edge = edges[cell];
            if (edge.is_allowed() && !edge.proof)
                best.offer(edge.value + urge * edge.prior / (edge.visits + 1), cell);
        }
        return best.of_warp();
    }
};

// What a root keeps for the length of one search.
struct Draw {
    float noise[CELLS];
    short inherited[CELLS];
};

struct Gumbel {
    const Node& root;
    const Draw& draw;
    float temperature, scale, completion, lowest;
    int allowed, most_new_visits;

    DEVICE Gumbel(const Node& root, const Draw& draw, float temperature, float value_scale)
        : root(root), draw(draw), temperature(temperature) {
        float priors = 0, values = 0, worst = -INFINITY;
        int visits = 0, most = 0, most_new = 0, moves = 0;
        EACH(cell, CELLS) {
            Edge edge = root.edges[cell];
            moves += edge.is_allowed(), visits += edge.visits, most = larger<int>(most, edge.visits);
            most_new = larger(most_new, edge.visits - draw.inherited[cell]);
            if (!edge.is_tried()) continue;
            priors += edge.prior, values += edge.prior * edge.value, worst = larger(worst, -edge.worth());
        }
        visits = warp_sum(visits), allowed = warp_sum(moves), most_new_visits = warp_max(most_new);
        completion = (root.value + visits * warp_sum(values) / larger(warp_sum(priors), 1e-12f)) / (1 + visits);
        scale = (VISIT_OFFSET + warp_max(most)) * value_scale, lowest = -warp_max(worst);
    }

    DEVICE float logit(Edge edge) const { return logf(edge.prior) / temperature; }

    DEVICE float score(Edge edge, int cell) const {
        return draw.noise[cell] + logit(edge) + (edge.is_tried() ? scale * (edge.worth() - completion) : 0);
    }

    // The best of the moves that have had `due` visits in this search.
    DEVICE int next_try(int due) const {
        Argmax best;
        EACH(cell, CELLS) {
            Edge edge = root.edges[cell];
            if (edge.is_allowed() && edge.visits - draw.inherited[cell] == due) best.offer(score(edge, cell), cell);
        }
        return best.of_warp();
    }

    DEVICE int chosen_action() const {
        Argmax best;
        EACH(cell, CELLS) {
            Edge edge = root.edges[cell];
            bool survived = edge.visits - draw.inherited[cell] >= larger(most_new_visits - 1, 1);
            if (edge.is_allowed())
                best.offer(edge.proof ? edge.proof + draw.noise[cell] / WIN : score(edge, cell) - WIN / 4 * !survived, cell);
        }
        return best.of_warp();
    }

    // A search stops at a proved win, so then the target is the winning moves alone.
    DEVICE void write_policy(float* policy, bool is_won) const {
        float bar = -INFINITY, top = -INFINITY, total = 0;
        EACH(cell, CELLS) {
            Edge edge = root.edges[cell];
            if (edge.is_allowed() && !edge.is_tried()) bar = larger(bar, logit(edge) + draw.noise[cell]);
        }
        bar = warp_max(bar);
        EACH(cell, CELLS) {
            Edge edge = root.edges[cell];
            float target = (is_won ? edge.proof > 0 : edge.is_allowed()) ? logit(edge) : -INFINITY;
            if (edge.is_tried() && !is_won) {
                float advantage = scale * (edge.worth() - lowest);
                bool is_drawn = target + draw.noise[cell] > bar && !draw.inherited[cell];
                float chance = is_drawn ? -expm1f(-expf(target - bar)) : 1;
                target += advantage + log1pf((1 - 1 / chance) * expm1f(-advantage));
            }
            policy[cell] = target, top = larger(top, target);
        }
        top = warp_max(top);
        EACH(cell, CELLS) total += policy[cell] = expf(policy[cell] - top);
        total = warp_sum(total);
        EACH(cell, CELLS) policy[cell] /= total;
    }
};
