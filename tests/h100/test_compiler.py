"""The other tests here would pass on a program that was misread."""

import jax
import jax.numpy as jnp
from support.h100 import compiled_for_h100, steps_of


def test_loops_and_copies_are_seen():
    def program(table):
        def renewed(_, table):
            return jax.lax.while_loop(lambda t: t[0, 0] < 9, lambda t: t.at[0, 0].add(1), table)

        return jax.lax.fori_loop(0, 5, renewed, table)

    table = jax.ShapeDtypeStruct((64, 32), jnp.int32)
    kept, donated = (steps_of(compiled_for_h100(program, table, donate=n)) for n in ((), 0))
    loops = [step for step in kept if step.opcode == "while"]
    assert [(len(loop.loops), loop.waits_for_the_host) for loop in loops] == [(0, False), (1, True)]
    assert [step.size for step in kept if step.is_copy].count(64 * 32) == 1
    assert not any(step.is_copy and step.size > 1 for step in donated)
