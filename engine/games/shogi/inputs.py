"""What a network is told beside the pieces: facts that a small one would be slow to learn."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..exchanges import CAPTURES, exchange_gains
from .board import MOVER, OPPONENT, has_bit
from .full_board import (
    GEOMETRY,
    GOLD,
    HELD,
    KINDS,
    KING,
    MOVE_PLANES,
    PAWN,
    PIECES_TO_DECLARE,
    POINTS_TO_DECLARE,
    ShogiBoard,
    by_code,
)

PLANES, SCALARS = 55, 10
SIDES = (MOVER, OPPONENT)
# Kinds that move alike are one: the four promoted minor pieces count as golds.
GAITS = np.array([*range(KING + 1), *[GOLD] * 4, KING + 1, KING + 2])
GAIT_COUNT = KING + 3
WORTH = np.array([kind.worth for kind in KINDS])
KING_WORTH = 50  # more than any exchange wins
MANY_ATTACKERS, MANY_FLIGHTS, MANY_CHECKS, NEAR = 3, 4, 4, 3
LARGE_LEAD = 20  # pawns


def tactical_inputs(board: ShogiBoard, lead: Array) -> tuple[Array, Array]:
    """[PLANES, cells] and [SCALARS]. `lead` is the mover's, in pawns."""
    is_of_side = jnp.stack([board.is_own, board.is_hostile])
    attacks = jnp.stack(board.attacks)
    attackers = attacks.astype(jnp.uint8).sum(1, dtype=jnp.uint8).astype(jnp.int32)
    worth = by_code(WORTH, board.pieces).astype(jnp.int32)
    capturers = _cheapest(board, attacks)
    gains = exchange_gains(worth, attackers, capturers) * is_of_side[::-1]
    reached, promoting = board.moves.any(0), board.legal[1].any(0)
    # A piece that has moved no longer guards the cell, unlike one that was dropped.
    is_safe = (attackers[OPPONENT] == 0) | (attackers[MOVER] > attackers[OPPONENT])
    is_covered = jnp.stack([attackers[side] >= attackers[1 - side] for side in SIDES])
    plain, promotions, drop_checks = board.checks
    checks = (plain | promotions).any(0)
    is_open = [board.open_to(side) for side in SIDES]
    threats = (is_open[OPPONENT] & has_bit(board.checking_codes(MOVER), HELD + len(KINDS))).any(0)
    good_drops = jnp.stack([drop_checks.any(0), threats]) & is_covered
    around = jnp.stack([(attacks[side] & board.from_king(side)).any(0) for side in SIDES])
    flights = around & ~is_of_side & (attackers[::-1] == 0)
    shields = jnp.stack(board.shields) != 0
    escapes = board.moves & (board.carried(gains[OPPONENT] > 0) == 1)

    planes = [
        _attacks_by_gait(board, attacks),
        (attackers[:, None] > np.arange(MANY_ATTACKERS)[:, None]).reshape(-1, GEOMETRY.lanes),
        jnp.sqrt(jnp.stack([gains[MOVER] * reached, gains[OPPONENT]]) / WORTH.max()),
        shields & is_of_side,  # pinned
        (shields & is_of_side[::-1]).any(0),  # would uncover a check
        drop_checks,
        threats,
        good_drops,
        checks,
        checks & is_safe,
        reached & is_safe,
        promoting,
        escapes.any(0),
        flights,
        around & (attackers[::-1] >= attackers),  # no defender to spare beside the king
        jnp.stack([cells[PAWN] for cells in is_open]),
        _nearness(board),
        abs(GEOMETRY.files - GEOMETRY.width // 2) == GEOMETRY.width // 2,
    ]
    entries = [board.entry(side) for side in SIDES]
    scalars = [
        board.in_check,
        jnp.tanh(lead / LARGE_LEAD),
        flights.sum(1) / MANY_FLIGHTS,
        jnp.sqrt(good_drops.sum(1) / MANY_CHECKS),
        *(entered * pieces / PIECES_TO_DECLARE for entered, pieces, _ in entries),
        *(entered * points / POINTS_TO_DECLARE for entered, _, points in entries),
    ]
    groups = [jnp.atleast_2d(plane)[:, : GEOMETRY.cells].astype(jnp.float32) for plane in planes]
    return jnp.concatenate(groups), jnp.hstack(scalars, dtype=jnp.float32)


def shared_outputs(board: ShogiBoard, outputs: Array) -> Array:
    """[MOVE_PLANES, cells]: for each move, its target's output for that gait and its origin's last
    output, of `outputs` [cells, GAIT_COUNT + 1]."""
    part, cells = np.s_[:MOVE_PLANES, : GEOMETRY.cells], np.arange(GEOMETRY.cells)
    gaits = by_code(GAITS, board.codes[part])
    origins = cells - board.distances[part] * GEOMETRY.offsets[:MOVE_PLANES]
    at_target = outputs.ravel().at[cells * (GAIT_COUNT + 1) + gaits].get(mode="clip")
    return at_target + outputs[:, -1].at[origins].get(mode="clip")


def _attacks_by_gait(board: ShogiBoard, attacks: Array) -> Array:
    bits = np.uint32(1) << board.codes.astype(jnp.uint32)
    attacking = lax.reduce_or(jnp.where(attacks.any(0), bits, 0), [0])
    own = (np.arange(GAIT_COUNT)[:, None] == GAITS) @ (1 << np.arange(len(KINDS)))
    return attacking & np.append(own, own << len(KINDS)).astype(np.uint32)[:, None] != 0


def _cheapest(board: ShogiBoard, attacks: Array) -> Array:
    """[sides, CAPTURES, lanes]: the worth of each cell's cheapest attackers, in order."""
    worth = by_code(np.where(WORTH, WORTH, KING_WORTH), board.codes)
    # With its direction, each attacker's number is its own.
    directions = np.arange(len(worth), dtype=np.int16)[:, None]
    last = KING_WORTH * len(worth)
    ranks = jnp.where(attacks, worth.astype(jnp.int16) * len(worth) + directions, last)
    found = [ranks.min(1, keepdims=True)]
    while len(found) < CAPTURES:
        found.append(jnp.where(ranks > found[-1], ranks, last).min(1, keepdims=True))
    return lax.div(jnp.concatenate(found, 1).astype(jnp.int32), len(worth))


def _nearness(board: ShogiBoard) -> Array:
    """[sides, lanes]: to each king, falling to 0 at NEAR steps."""
    is_king = jnp.stack([board.is_king(side) for side in SIDES])
    gaps = [
        abs(places - jnp.where(is_king, places, -NEAR).max(1, keepdims=True))
        for places in (GEOMETRY.files, GEOMETRY.ranks)
    ]
    return jnp.maximum(NEAR - jnp.maximum(*gaps), 0) / NEAR
