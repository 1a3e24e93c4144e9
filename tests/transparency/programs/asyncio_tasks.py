import asyncio


async def take(jobs):
    return await jobs.get()


async def main():
    jobs = asyncio.Queue()
    task = asyncio.create_task(take(jobs))
    await jobs.put("job")
    print(await task, jobs.empty())


asyncio.run(main())
