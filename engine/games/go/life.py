"""Whether a point can be won in an enclosed part of the board, by depth-first proof-number search.

The question is who ends up with the point, and not whether its stone can be taken. So stones that
can only be captured at the price of a snapback or of a dead shape are not lost. Whoever has the
point may always pass, and the other must make progress. A pass also lifts the ban on a ko.

It is plain Python that numba can compile, like `chains`, so it has no `:=`. Nodes hold the mover's
two numbers.
"""

from typing import NamedTuple

from .chains import (
    BORDER,
    EMPTY,
    KO,
    LOGGED,
    POINTS,
    STAMP,
    STEPS,
    Numbers,
    Work,
    neighbours,
    play,
    put,
    set_up,
    take_back,
)

MOST_NODES = 1 << 17
MOST_EDGES = 8 * MOST_NODES
SLOTS = 2 * MOST_NODES
DEEPEST = 96  # moves
PASS = 0
INFINITE = 1 << 28
ALWAYS_TWO_EYES = 7  # stones; the space that so many leave is no dead shape
WON, LOST = 1, 2  # two nodes that stand for every decided position

# The places of `Question.terms`. The search lowers STEPS_LEFT, and fills in WINNER.
ROWS, COLUMNS, TARGET, FIRST, KO_THREATS, POINT_COUNT, ANCHOR_COUNT, STEPS_LEFT, WINNER = range(9)
OWNER, NODES, EDGES, TERMS = range(9, 13)


class Question(NamedTuple):
    terms: Numbers
    signs: Numbers  # by cell
    points: Numbers  # where stones may be played and captured
    anchors: Numbers  # the stones around those, which have a liberty elsewhere


class Graph(NamedTuple):
    slots: Numbers  # nodes by their keys
    key: Numbers
    proof: Numbers
    disproof: Numbers
    first_edge: Numbers  # 0 until it is expanded
    last_edge: Numbers
    has_point: Numbers  # the mover has
    is_on_path: Numbers
    move: Numbers  # by edge; negative if it retakes a ko after a threat
    child: Numbers
    safe: Numbers  # by point, the stamp of the last flood from the anchors that reached it


class Path(NamedTuple):
    node: Numbers
    proof_limit: Numbers
    disproof_limit: Numbers
    logged: Numbers
    threats: Numbers  # that the stone's owner has left


GRAPH_SIZES = (SLOTS, *[MOST_NODES + POINTS] * 7, *[MOST_EDGES + 2 * POINTS] * 2, POINTS)
PATH_SIZES = (DEEPEST + 1,) * 5


def read(question: Question, work: Work, graph: Graph, path: Path) -> None:
    """The graph must be all zeros. The winner stays 0 if the steps run out."""
    terms = question.terms
    set_up(work, question.signs, 0, terms[ROWS], terms[COLUMNS])
    terms[OWNER], terms[NODES], terms[EDGES] = work.board[terms[TARGET]], LOST + 1, 1
    graph.disproof[WON] = graph.proof[LOST] = INFINITE
    depth, mover = 0, terms[FIRST]
    root = path.node[0] = _node_for(question, work, graph, mover, terms[KO_THREATS])
    path.proof_limit[0] = path.disproof_limit[0] = INFINITE
    path.threats[0] = terms[KO_THREATS]
    while graph.proof[root] and graph.disproof[root]:
        is_full = terms[NODES] >= MOST_NODES or terms[EDGES] >= MOST_EDGES
        if terms[STEPS_LEFT] <= 0 or is_full or depth == DEEPEST or work.counts[LOGGED] > POINTS:
            return
        terms[STEPS_LEFT] -= 1
        node = path.node[depth]
        if not graph.first_edge[node]:
            _expand(question, work, graph, node, mover, path.threats[depth])
        graph.is_on_path[node] = 1
        edge = _choose(graph, path, depth)
        if edge:
            path.logged[depth] = work.counts[LOGGED]
            _make(work, graph.move[edge], mover)
            path.threats[depth + 1] = path.threats[depth] - (graph.move[edge] < 0)
            depth += 1
        elif depth:
            graph.is_on_path[node] = 0
            depth -= 1
            take_back(work, path.logged[depth])
        else:
            break
        mover = -mover
    if not graph.proof[root] or not graph.disproof[root]:
        terms[WINNER] = -terms[FIRST] if graph.proof[root] else terms[FIRST]


def _choose(graph: Graph, path: Path, depth: int) -> int:
    """Renews a node's numbers. Gives the edge to follow, which is then on the path, or else 0."""
    node, best, least, second, hardest, count = path.node[depth], 0, INFINITE, INFINITE, 0, 0
    for edge in range(graph.first_edge[node], graph.last_edge[node]):
        child = graph.child[edge]
        if graph.is_on_path[child]:  # a cycle is no progress
            child = WON if graph.has_point[child] else LOST
        hardest, count = max(hardest, graph.proof[child]), count + (graph.proof[child] > 0)
        if graph.disproof[child] < least:
            best, least, second = edge, graph.disproof[child], least
        else:
            second = min(second, graph.disproof[child])
    # A sum would count each transposition many times.
    graph.proof[node], graph.disproof[node] = least, min(hardest + max(count - 1, 0), INFINITE)
    if least >= path.proof_limit[depth] or graph.disproof[node] >= path.disproof_limit[depth]:
        return 0
    path.node[depth + 1] = graph.child[best]
    path.proof_limit[depth + 1] = path.disproof_limit[depth] - count + 1
    path.disproof_limit[depth + 1] = min(path.proof_limit[depth], second + second // 4 + 1)
    return best


def _make(work: Work, move: int, mover: int) -> bool:
    if move <= PASS:
        put(work, KO, 0)
    return move == PASS or play(work, abs(move), mover)


def _expand(
    question: Question, work: Work, graph: Graph, node: int, mover: int, threats: int
) -> None:
    terms, board, logged = question.terms, work.board, work.counts[LOGGED]
    graph.first_edge[node] = terms[EDGES]
    for index in range(-1, terms[POINT_COUNT]):
        move = PASS if index < 0 else question.points[index]
        if move == PASS:
            may = graph.has_point[node] != 0 or board[KO] != 0
        elif move == board[KO]:
            move, may = -move, threats > 0 and mover == terms[OWNER]
        else:
            may = board[move] == EMPTY
        if may and _make(work, move, mover):
            captured = (work.counts[LOGGED] - logged) // 2 - 2  # less the stone and the ko
            if captured >= ALWAYS_TWO_EYES and board[terms[TARGET]] != -mover:
                child = LOST
            else:
                child = _node_for(question, work, graph, -mover, threats - (move < 0))
            graph.move[terms[EDGES]], graph.child[terms[EDGES]] = move, child
            terms[EDGES] += 1
            terms[STEPS_LEFT] -= 1
            if not graph.disproof[child]:
                take_back(work, logged)
                break
        take_back(work, logged)
    graph.last_edge[node] = terms[EDGES]


def _node_for(question: Question, work: Work, graph: Graph, mover: int, threats: int) -> int:
    terms, key, empty = question.terms, (work.board[KO] * 8 + threats) * 4 + mover + 2, 0
    for index in range(terms[POINT_COUNT]):
        content = work.board[question.points[index]]
        key = (key ^ key >> 29) * 0x2545F4914F6CDD1D + content + 2 & (1 << 62) - 1
        empty += content == EMPTY
    key = (key ^ key >> 29) * 0x2545F4914F6CDD1D
    slot, key = (key >> 40) % SLOTS, key >> 8 & (1 << 31) - 1
    while graph.slots[slot]:
        if graph.key[graph.slots[slot]] == key:
            return graph.slots[slot]
        slot = (slot + 1) % SLOTS
    node = graph.slots[slot] = terms[NODES]
    terms[NODES], graph.key[node] = node + 1, key
    holder = _holder(work, terms[TARGET], terms[OWNER])
    graph.has_point[node], graph.proof[node], graph.disproof[node] = holder == mover, 1, 1 + empty
    for colour in (holder, -holder):
        if _has_won(question, work, graph, colour):
            like = WON if colour == mover else LOST
            graph.proof[node], graph.disproof[node] = graph.proof[like], graph.disproof[like]
            break
    return node


def _holder(work: Work, target: int, owner: int) -> int:
    """Who would win if both passed. A point of nobody's is the owner's."""
    if work.board[target] != EMPTY:
        return work.board[target]
    found, done = _begin(work, target), 0
    while done < found:
        if neighbours(work, work.stones[done], owner):
            return owner
        for step in STEPS:
            near = work.stones[done] + step
            if work.board[near] == EMPTY:
                found = _add(work, near, found)
        done += 1
    return -owner


def _has_won(question: Question, work: Work, graph: Graph, colour: int) -> bool:
    """The point is joined to an anchor, or has two eyes, or is walled in with no room for two."""
    terms, board, target = question.terms, work.board, question.terms[TARGET]
    stamp, found, done = _new_stamp(work), 0, 0
    for index in range(terms[ANCHOR_COUNT]):
        anchor = question.anchors[index]
        if board[anchor] == colour:
            graph.safe[anchor], work.stones[found] = stamp, anchor
            found += 1
        else:
            graph.safe[anchor] = -stamp
    while done < found:
        for step in STEPS:
            near = work.stones[done] + step
            if board[near] == colour and graph.safe[near] != stamp:
                graph.safe[near], work.stones[found] = stamp, near
                found += 1
        done += 1
    if graph.safe[target] == stamp or (found and _is_walled_in(work, graph, target, colour, stamp)):
        return True
    return board[target] == colour and _has_two_eyes(work, graph, target)


def _is_walled_in(work: Work, graph: Graph, target: int, colour: int, stamp: int) -> bool:
    """A space from which the last opposing stone has been taken is not invaded again."""
    found, done, inner, has_opponent = _begin(work, target), 0, 0, False
    while done < found:
        point, is_inner = work.stones[done], True
        for step in STEPS:
            near = point + step
            if graph.safe[near] == -stamp:
                return False
            if graph.safe[near] == stamp:
                is_inner = False
            elif work.board[near] != BORDER:
                found = _add(work, near, found)
        inner, done = inner + is_inner, done + 1
        has_opponent |= work.board[point] == -colour
        if has_opponent and inner > 1:
            return False
    return True


def _has_two_eyes(work: Work, graph: Graph, target: int) -> bool:
    """The one chain encloses two spaces whose points all touch it."""
    board, colour, eyes = work.board, work.board[target], 0
    size, done = _begin(work, target), 0
    stamp = work.counts[STAMP]
    while done < size:
        graph.safe[work.stones[done]] = stamp
        for step in STEPS:
            near = work.stones[done] + step
            if board[near] == colour:
                size = _add(work, near, size)
        done += 1
    for index in range(4 * size):
        start = work.stones[index // 4] + STEPS[index % 4]
        if board[start] != EMPTY or work.seen[start] >= stamp:
            continue
        _new_stamp(work)
        found, done, is_eye = _add(work, start, size), size, True
        while is_eye and done < found:
            touches = False
            for step in STEPS:
                near = work.stones[done] + step
                if graph.safe[near] == stamp:
                    touches = True
                elif board[near] == colour:
                    is_eye = False
                elif board[near] != BORDER:
                    found = _add(work, near, found)
            is_eye, done = is_eye and touches, done + 1
        eyes += is_eye
    return eyes > 1


def _new_stamp(work: Work) -> int:
    work.counts[STAMP] += 1
    return work.counts[STAMP]


def _begin(work: Work, start: int) -> int:
    """A flood whose points are listed in `work.stones`. Gives their number."""
    _new_stamp(work)
    return _add(work, start, 0)


def _add(work: Work, point: int, found: int) -> int:
    if work.seen[point] == work.counts[STAMP]:
        return found
    work.seen[point], work.stones[found] = work.counts[STAMP], point
    return found + 1
