// The rules and the network's inputs, as engine/games/hex has them. A sign is 1 for Black.
#pragma once

#include "shape.h"
#include "warp.h"

constexpr int CELLS = SIDE * SIDE;

// For the network a board is one strip, with an empty place after each row.
constexpr int STRIDE = SIDE + 1, STRIP = PARTS * PART_LENGTH;
DEVICE int place_of(int cell) { return cell + cell / SIDE; }

struct Inputs {
    uint16_t planes[CELLS];  // a bit each
};

struct Heads {
    float logits[STRIP], advantages[STRIP];
    float value_terms[4];  // their sum is the value before its tanh
};

// How the network sees a board: transposed for White, and perhaps turned by half.
struct View {
    int sign, is_turned;

    DEVICE int cell_of(int action) const {  // and the other way round
        int cell = sign > 0 ? action : action % SIDE * SIDE + action / SIDE;
        return is_turned ? CELLS - 1 - cell : cell;
    }
};

struct Board {
    short labels[CELLS];

    DEVICE int neighbour(int cell, int direction) const {
        int tap = direction + 1 + direction / 3;
        int row = cell / SIDE + tap / 3 - 1, column = cell % SIDE + tap % 3 - 1;
        if (row < 0 || row >= SIDE) return row < 0 ? FIRST_EDGE : SECOND_EDGE;
        if (column < 0 || column >= SIDE) return column < 0 ? -FIRST_EDGE : -SECOND_EDGE;
        return labels[row * SIDE + column];
    }

    DEVICE bool joins_edges(int cell, int sign) const {
        bool first = false, second = false;
        for (int direction = 0; direction < 6; direction++) {
            int label = sign * neighbour(cell, direction);
            first |= label == FIRST_EDGE, second |= label == SECOND_EDGE;
        }
        return first && second && !labels[cell];
    }

    DEVICE void copy(const Board& other) {
        sync_warp();
        EACH(cell, CELLS) labels[cell] = other.labels[cell];
        sync_warp();
    }

    DEVICE void play(int action, int sign) {
        int near[6], lowest = action + FIRST_FREE_LABEL + CELLS;
        for (int direction = 0; direction < 6; direction++) {
            int label = sign * neighbour(action, direction);
            near[direction] = label > 0 ? label : action + FIRST_FREE_LABEL;
            lowest = min(lowest, near[direction]);
        }
        sync_warp();
        EACH(cell, CELLS) {
            bool merges = cell == action;
            for (int label : near) merges |= sign * labels[cell] == label;
            if (merges) labels[cell] = sign * lowest;
        }
        sync_warp();
    }
};

// Floods from the four edges through stones and bridges, with one word a row.
struct Observer {
    static constexpr int MARGIN = 2;
    using Rows = uint32_t[4][SIDE + 2 * MARGIN];

    short seen[CELLS];
    Rows own, empty, stones, reached;

    // The edges are those of a view's first row.
    DEVICE static View towards(int edge) { return {edge < 2 ? 1 : -1, edge % 2}; }

    DEVICE static uint32_t shifted(const uint32_t* row, int rows, int columns) {
        return columns >= 0 ? row[-rows] << columns : row[-rows] >> -columns;
    }

    DEVICE void read_rows() {
        EACH(item, 4 * (SIDE + 2 * MARGIN)) {
            int edge = item % 4, at = item / 4, row = at - MARGIN;
            View view = towards(edge);
            uint32_t own_bits = 0, empty_bits = 0;
            for (int column = 0; column < SIDE && row >= 0 && row < SIDE; column++) {
                int label = view.sign * seen[view.cell_of(row * SIDE + column)];
                own_bits |= (label > 0) << column, empty_bits |= (label == 0) << column;
            }
            own[edge][at] = own_bits, empty[edge][at] = empty_bits, stones[edge][at] = 0;
        }
        sync_warp();
    }

    DEVICE bool spread() {
        const int rows[] = {-1, -1, 0, 1, 1, 0, -1}, columns[] = {0, 1, 1, 0, -1, -1, 0};
        EACH(item, 4 * SIDE) {
            int edge = item % 4, row = item / 4;
            const uint32_t *from = &stones[edge][MARGIN + row], *gaps = &empty[edge][MARGIN + row];
            uint32_t bits = row == 0 ? ~0u : row == 1 ? gaps[-1] & gaps[-1] >> 1 : 0;
#pragma unroll
            for (int one = 0, next = 1; one < 6; one++, next++) {
                uint32_t is_open = shifted(gaps, rows[one], columns[one]) &
                                   shifted(gaps, rows[next], columns[next]);
                bits |= shifted(from, rows[one], columns[one]);
                bits |= shifted(from, rows[one] + rows[next], columns[one] + columns[next]) & is_open;
            }
            reached[edge][MARGIN + row] = bits & (own[edge][MARGIN + row] | *gaps);
        }
        sync_warp();
        int has_grown = 0;
        EACH(item, 4 * SIDE) {
            int edge = item % 4, at = MARGIN + item / 4;
            uint32_t bits = reached[edge][at] & own[edge][at];
            has_grown |= bits != stones[edge][at];
            stones[edge][at] = bits;
        }
        sync_warp();
        return warp_max(has_grown);
    }

    DEVICE void observe(const Board& board, View view, Inputs& inputs) {
        EACH(cell, CELLS) {
            int label = view.sign * board.labels[view.cell_of(cell)];
            bool changes_edge = view.is_turned && label && label * label <= SECOND_EDGE * SECOND_EDGE;
            seen[cell] = changes_edge ? (label > 0 ? 1 : -1) * (FIRST_EDGE + SECOND_EDGE) - label : label;
        }
        sync_warp();
        read_rows();
        while (spread()) {}
        EACH(cell, CELLS) {
            int label = seen[cell], row = cell / SIDE, column = cell % SIDE;
            int bits = (label > 0) | (label < 0) << 1 | (label == FIRST_EDGE) << 2 |
                       (label == SECOND_EDGE) << 3 | (label == -FIRST_EDGE) << 4 |
                       (label == -SECOND_EDGE) << 5 | 1 << 6 | (row % (SIDE - 1) == 0) << 7 |
                       (column % (SIDE - 1) == 0) << 8;
            for (int edge = 0; edge < 4; edge++) {
                int there = towards(edge).cell_of(cell);
                bits |= (reached[edge][MARGIN + there / SIDE] >> there % SIDE & 1) << (9 + edge);
            }
            inputs.planes[cell] = bits;
        }
    }
};
