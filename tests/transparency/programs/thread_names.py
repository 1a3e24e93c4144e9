import threading
from concurrent.futures import ThreadPoolExecutor


def main():
    thread = threading.Thread(target=print, args=["in a thread"])
    thread.start()
    thread.join()
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(sum, [1, 2])
    print(thread.name, result.result(), threading.active_count())


main()
