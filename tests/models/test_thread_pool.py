"""Jobs, with items that say what was done and by which thread."""

import resource
import sys

import jax
import numpy as np
import psutil
import pytest
from support.threads import wait_for_helpers_to_leave, wait_until

from plyzero.engine.compiler.assembly import FLOAT, INDEX, INT
from plyzero.engine.compiler.machine_code import SHARED
from plyzero.models.backends.native import thread_pool
from plyzero.models.backends.native.jobs import Item, Job

COUNT = 40
NUMBERS = np.arange(COUNT, dtype=np.float32)[:, None]
FACTOR, ALL = np.full(1, 3, np.float32), np.ones(COUNT, bool)


def job_for(count, room_words=16):
    """An item multiplies by the weight, and keeps the product in its room over a nap."""
    code = Item(inputs=1, outputs=2)
    last = code.at(code.room, (code.room_words, 1), (-1, 1))
    code.store(last, code.ops.fmul(*(code.load(k, FLOAT) for k in (code.input(0), code.weights))))
    code.call("usleep", INT, INT(1000))
    code.store(code.output(0), code.load(last, FLOAT))
    code.store(code.output(1), code.call("pthread_self", INDEX))
    outputs = [jax.ShapeDtypeStruct((count, 1), "f4"), jax.ShapeDtypeStruct((count, 2), "u4")]
    return Job(code.handler().register(), outputs, room_words, ())


def left_undone():
    return SHARED[thread_pool.NOTICES + thread_pool.UNDONE]


def test_helpers_do_a_job_while_its_sender_is_away():
    job, weights, wanted = job_for(COUNT), jax.device_put(FACTOR), np.arange(COUNT) % 3 > 0
    with thread_pool.engaged(16):
        ticket = jax.jit(job.send)(weights, wanted, [NUMBERS]).block_until_ready()
        wait_until(lambda: left_undone() == 0)
    products, threads = jax.jit(job.collect)(weights, ticket, ticket)
    np.testing.assert_array_equal(products, 3 * NUMBERS * wanted[:, None])
    assert len(np.unique(threads[wanted], axis=0)) > 1
    assert SHARED[thread_pool.TAKEN] == 0
    wait_for_helpers_to_leave()


def test_helpers_enlarge_their_rooms_and_treat_denormals_as_the_caller_does():
    run, tiny = jax.jit(job_for(COUNT, room_words=3_000_000).run), NUMBERS * np.float32(2e-39)
    alone, _ = jax.device_get(run(FACTOR, ALL, [tiny]))

    def is_shared():
        products, threads = run(FACTOR, ALL, [tiny])
        assert np.asarray(products).tobytes() == alone.tobytes()
        return len(np.unique(threads, axis=0)) > 1

    with thread_pool.engaged(4):
        wait_until(is_shared)


def test_more_jobs_may_be_out_than_there_are_notices():
    job, weights = job_for(1), jax.device_put(FACTOR)
    send, collect = jax.jit(job.send), jax.jit(job.collect)
    with thread_pool.engaged(3):
        tickets = [send(weights, ALL[:1], [NUMBERS[:1] + k]) for k in range(70)]
        found = [collect(weights, each, each)[0].item() for each in reversed(tickets)]
    assert found == [3 * k for k in reversed(range(70))]
    assert SHARED[thread_pool.TAKEN] == 0


@pytest.mark.parametrize("threads", [1, 16])
def test_a_job_with_nothing_wanted_gives_zeros(threads):
    with thread_pool.engaged(threads):
        outputs = jax.jit(job_for(COUNT).run)(FACTOR, ~ALL, [NUMBERS])
    assert not any(np.any(each) for each in outputs)


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is not enforced elsewhere")
def test_a_job_that_gets_no_memory_fails_as_xla_would():
    job = job_for(1)
    job = job._replace(outputs=[job.outputs[0], jax.ShapeDtypeStruct((1, 2**30), "u4")])
    send = jax.jit(job.send).lower(*(arguments := (FACTOR, ALL[:1], [NUMBERS[:1]]))).compile()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30, limits[1]))
    try:
        with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="RESOURCE_EXHAUSTED"):
            send(*arguments).block_until_ready()
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
