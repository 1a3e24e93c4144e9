import datetime
import time

from freezegun import freeze_time


def main():
    with freeze_time("2020-01-01", auto_tick_seconds=10):
        began = time.time()
        now = datetime.datetime.now()
        print(time.time() - began, now)


main()
