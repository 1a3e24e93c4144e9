import datetime
import time

import time_machine


def main():
    with time_machine.travel(0.0, tick=False) as traveller:
        began = time.time()
        traveller.shift(datetime.timedelta(days=1))
        print(began, time.time())


main()
