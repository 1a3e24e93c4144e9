from tenacity import Retrying, stop_after_attempt, wait_exponential


def main():
    waits = []
    for attempt in Retrying(waits.append, stop_after_attempt(3), wait_exponential()):
        with attempt:
            print(1 / len(waits))
    print(waits)


main()
