import queue
import threading


class Account:
    def __init__(self):
        self.lock, self.total = threading.Lock(), 0

    def __repr__(self):
        with self.lock:
            return f"Account({self.total})"


def main():
    account, jobs = Account(), queue.Queue()
    with account.lock, jobs.mutex:
        account.total += 3
    print(account, jobs.qsize())


main()
