import time

import gevent
from gevent import monkey

monkey.patch_all()


def work(number):
    time.sleep(0)
    return number * 2


jobs = [gevent.spawn(work, number) for number in range(2)]
gevent.joinall(jobs)
print([job.value for job in jobs])
