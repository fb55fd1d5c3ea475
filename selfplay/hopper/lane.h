// One game after another, played by a warp. Each tick takes in one evaluation and asks for the next.
#pragma once

#include "tree.h"

// As `_Recipe` in games.py has it.
struct Recipe {
    int simulations, candidates, random_moves;
    float exploration, value_scale, prior_temperature, even_share, resign_threshold;
    float played_out_share, return_lambda;
    const int* schedule;  // [candidates + 1, simulations]
};

enum Counter { POSITIONS, GAMES, VERDICTS, FALSE_VERDICTS };

// The replay window, a ring. Values are for the side to move.
struct Window {
    Board* boards;
    int8_t* to_play;
    float *policies, *values, *action_values;
    int* counters;
    int capacity;
};

// Every thread works on its own copy.
struct Progress {
    Random random, opening, best_opening;
    float least_lead, last_value;  // the second is for Black
    int draws_left, opening_length, is_played_out, streak, verdict, moves, sign;
    int root, nodes, simulations, leaf, depth;
    View view;
};

struct Lane {
    Progress progress;
    Board board;
    Draw draw;
    struct { int node, action; } path[CELLS];
    struct { int position, action; } past[CELLS];
    Node nodes[NODES];  // a ring: all that a root can reach is younger than the root
};

struct Scratch {
    Board board;
    Observer observer;
};

struct Player : Progress {
    Lane& lane;
    Scratch& scratch;
    Inputs& inputs;
    const Recipe& recipe;
    const Window& window;

    DEVICE Node& node(int number) { return lane.nodes[number % NODES]; }
    DEVICE Edge& edge_at(int level) { return node(lane.path[level].node).edges[lane.path[level].action]; }
    DEVICE Gumbel gumbel() { return {node(root), lane.draw, recipe.prior_temperature, recipe.value_scale}; }

    DEVICE void tick(const Heads& heads, uint64_t seed) {
        const float* terms = heads.value_terms;
        float raw_value = terms[0] + terms[1] + terms[2] + terms[3];
        if (!sign) {  // the lane's memory is still all zeros
            random = {Random{seed}.bits()};
            begin_game();
        } else if (draws_left) {
            judge_opening(fabsf(raw_value));
        } else {
            if (leaf != NO_NODE) {
                node(leaf).take_in(heads, view, raw_value);
                back_up();
            }
            if (simulations < recipe.simulations && !node(root).proof()) descend();
            else move();
        }
        sync_warp();
        if (!thread()) lane.progress = *this;
    }

    DEVICE void ask(int mover) {
        view = {mover, random.below(2)};
        scratch.observer.observe(scratch.board, view, inputs);
    }

    DEVICE void begin_game() {
        opening_length = 1 + random.below(recipe.random_moves);
        draws_left = random.uniform() < recipe.even_share ? EVEN_DRAWS : 1;
        is_played_out = random.uniform() < recipe.played_out_share;
        least_lead = INFINITY, streak = verdict = moves = nodes = 0;
        draw_opening();
    }

    DEVICE void draw_opening() {
        set_up(opening = {random.bits()});
        ask(sign);
    }

    DEVICE void set_up(Random line) {
        sync_warp();
        EACH(cell, CELLS) scratch.board.labels[cell] = 0;
        sync_warp();
        sign = 1;
        for (int stones = 0; stones < opening_length;) {
            int action = line.below(CELLS);
            if (scratch.board.labels[action]) continue;
            scratch.board.play(action, sign);
            sign = -sign, stones++;
        }
    }

    DEVICE void judge_opening(float lead) {
        if (lead < least_lead) least_lead = lead, best_opening = opening;
        if (--draws_left) return draw_opening();
        set_up(best_opening);
        begin_search(NO_NODE);
    }

    DEVICE void add_leaf(int mover) {
        leaf = nodes++;
        node(leaf).open(scratch.board, mover);
        ask(mover);
    }

    // From the scratch board, with the subtree that is kept if the ring has room to grow it.
    DEVICE void begin_search(int kept) {
        lane.board.copy(scratch.board);
        bool is_fresh = kept == NO_NODE || nodes - kept + recipe.simulations > NODES;
        simulations = depth = 0;
        if (is_fresh) add_leaf(sign);
        root = is_fresh ? leaf : kept;
        uint64_t seed = random.bits();
        EACH(cell, CELLS) {
            lane.draw.noise[cell] = -logf(-logf(Random{Random{seed + cell}.bits()}.uniform()));
            lane.draw.inherited[cell] = node(root).edges[cell].visits;
        }
        if (!is_fresh) descend();
    }

    DEVICE void descend() {
        Gumbel rule = gumbel();
        int row = min(rule.allowed, recipe.candidates), at = root, mover = sign;
        int action = rule.next_try(recipe.schedule[row * recipe.simulations + simulations++]);
        scratch.board.copy(lane.board);
        for (depth = 0;;) {
            Edge& edge = node(at).edges[action];
            Edge known = edge;
            sync_warp();
            if (known.proof) {  // only a root tries such a move
                if (!thread()) edge.visits++;
                leaf = NO_NODE;
                return;
            }
            if (!thread()) lane.path[depth] = {at, action};
            scratch.board.play(action, mover);
            mover = -mover, depth++;
            if (known.child == NO_NODE) {
                if (!thread()) edge.child = nodes;
                return add_leaf(mover);
            }
            at = known.child;
            action = node(at).puct_choice(recipe.exploration * sqrtf(known.visits));
        }
    }

    DEVICE void back_up() {
        int proof = node(leaf).proof();
        float value = !proof ? node(leaf).value : proof > 0 ? 1 : -1;
        sync_warp();
        EACH(level, depth) {
            Edge& edge = edge_at(level);
            edge.visits++;
            edge.value += (((depth - level) % 2 ? -value : value) - edge.value) / edge.visits;
        }
        sync_warp();
        for (int level = depth - 1; level >= 0 && proof; level--) {
            if (!thread()) {
                edge_at(level).proof = proof > 0 ? 1 - proof : -1 - proof;
                edge_at(level).value = proof > 0 ? -1 : 1;
            }
            sync_warp();
            proof = node(lane.path[level].node).proof();
            sync_warp();
        }
    }

    DEVICE void move() {
        Gumbel rule = gumbel();
        int action = rule.chosen_action(), position = count_one(window.counters + POSITIONS);
        Edge edge = node(root).edges[action];
        record(rule, position, action, edge);
        int leader = fabsf(edge.value) <= recipe.resign_threshold ? 0 : edge.value > 0 ? sign : -sign;
        streak = streak * leader > 0 ? streak + leader : leader;
        if (!verdict && streak * leader >= RESIGNATION_AGREEMENT) verdict = leader;
        if (edge.proof == WIN) return end_game(position, sign);
        if (verdict && !is_played_out) return end_game(position, verdict);
        scratch.board.copy(lane.board);
        scratch.board.play(action, sign);
        sign = -sign;
        begin_search(edge.child);
    }

    DEVICE void record(const Gumbel& rule, int position, int action, Edge edge) {
        int64_t slot = position % window.capacity;
        revise_returns(position, sign * edge.value);
        rule.write_policy(window.policies + slot * CELLS, edge.proof > 0);
        window.boards[slot].copy(lane.board);
        EACH(cell, CELLS) {
            Edge other = node(root).edges[cell];
            window.action_values[slot * CELLS + cell] = other.is_tried() ? other.value : NAN;
        }
        if (!thread()) {
            window.to_play[slot] = sign < 0, window.values[slot] = edge.value;
            lane.past[moves] = {position, action};
        }
        moves++;
        sync_warp();
    }

    // The backward view of TD(lambda): a position can be learned before its game has ended.
    DEVICE void revise_returns(int newest, float black_value) {
        EACH(index, moves) {
            auto [position, action] = lane.past[index];
            // Near its turn to be overwritten, a position may already be another game's.
            if (newest - position > window.capacity / 2) continue;
            int64_t slot = position % window.capacity;
            float change = powf(recipe.return_lambda, moves - index) * (black_value - last_value);
            window.values[slot] += window.to_play[slot] ? -change : change;
            window.action_values[slot * CELLS + action] = window.values[slot];
        }
        last_value = black_value;
    }

    DEVICE void end_game(int position, int winner) {
        revise_returns(position, winner);
        count_one(window.counters + GAMES);
        if (is_played_out && verdict) count_one(window.counters + VERDICTS);
        if (verdict && verdict != winner) count_one(window.counters + FALSE_VERDICTS);
        begin_game();
    }
};
