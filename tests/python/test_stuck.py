import re

from support.replies import values

DEADLOCK = """
    import threading
    a, b, both = threading.Lock(), threading.Lock(), threading.Barrier(2, lambda: print("met"))
    def forwards(amount):
        with a:
            both.wait()
            b.acquire()
    def backwards():
        with b:
            both.wait()
            a.acquire()
    idle = threading.Event()
    for _ in range(20):
        threading.Thread(target=lambda: idle.wait(), daemon=True).start()
    threads = [threading.Thread(target=forwards, args=[7]), threading.Thread(target=backwards)]
    [thread.start() for thread in threads]
    threads[0].join()
"""


def blocked_at(agent, *lines):
    """Threads say nothing as they block, so ask until each has."""
    for _ in range(200):
        threads = agent.call("wait_for_stop", timeout=0.05).get("threads", [])
        groups = {group["source"]["line"]: group for group in threads if "source" in group}
        if set(lines) <= set(groups):
            return groups
    raise AssertionError(threads)


def test_a_deadlock_shows_both_blocked_lines_and_their_locals(sandbox, agent, program):
    sandbox.write("a.py", DEADLOCK)
    program.call("start_debugging", program="a.py", until_output="met")
    groups = blocked_at(program, 6, 10, 16)
    assert len(groups[13]["ids"]) == 20
    paused = agent.call("pause_execution")
    assert "b.acquire()" in paused and "a.acquire()" in paused and "20 threads (" in paused
    assert agent.call("get_stack", all_threads=True).count(".acquire()") == 2
    scope = program.call("get_variables", thread=groups[6]["ids"][0])["variable"]
    assert values(scope["children"]) == {"amount": "7"}


def test_other_threads_can_be_read_at_a_breakpoint(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import threading
        held, inside = threading.Lock(), threading.Lock()
        def work(job):
            inside.release(); held.acquire()
        held.acquire(); inside.acquire()
        threading.Thread(target=work, args=["mail"], name="worker", daemon=True).start()
        inside.acquire()
        pass
        """,
    )
    program.call("start_debugging", program="a.py", breakpoints=["a.py:8"])
    main, worker = program.call("get_stack", all_threads=True)["threads"]
    assert (main["source"]["line"], worker["names"]) == (8, ["worker"])
    job = program.call("evaluate", expression="job", thread=worker["ids"][0])
    assert job["result"]["value"] == "'mail'"
    assert "worker" in program.fails("get_stack", thread=999)


def test_a_stuck_asyncio_program_shows_what_each_task_awaits(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import asyncio
        async def consume(queue):
            await queue.get()
        async def produce(lock):
            await lock.acquire()
        async def main():
            lock = asyncio.Lock()
            await lock.acquire()
            consumer = asyncio.create_task(consume(asyncio.Queue()), name="consumer")
            producer = asyncio.create_task(produce(lock), name="producer")
            await asyncio.gather(consumer, producer)
        asyncio.run(main())
        """,
    )
    program.call("start_debugging", program="a.py", timeout=0)
    groups = blocked_at(program, 3, 5, 11)
    assert [groups[line]["waiting"] for line in (3, 5, 11)] == [
        "awaits Queue.get",
        "awaits Lock.acquire",
        "awaits consumer, producer",
    ]


def test_a_thread_that_is_all_library_takes_few_words(sandbox):
    sandbox.write(
        "a.py",
        "import queue, threading\n"
        "threading.Thread(target=queue.Queue().get, name='idler', daemon=True).start()\npass\n",
    )
    agent = sandbox.agent()
    agent.call("start_debugging", program="a.py", breakpoints=["a.py:3"])
    last_line = agent.call("get_stack", all_threads=True).splitlines()[-1]
    assert re.fullmatch(r"thread \d+ idler: #0 \w+, #1-\d+ in libraries", last_line)
    assert "threading.py" in agent.call("get_stack", all_threads=True, levels=9)
