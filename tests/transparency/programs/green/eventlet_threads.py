import logging
import time
import warnings

with warnings.catch_warnings(action="ignore"):
    import eventlet

# It logs how many locks it left. The debugger shares one of them, which is then not counted.
logging.disable()
eventlet.monkey_patch()


def work(number):
    time.sleep(0)
    return number * 2


jobs = [eventlet.spawn(work, number) for number in range(2)]
print([job.wait() for job in jobs])
