from greenlet import greenlet


def consume(seen, other):
    seen.append(other.switch())
    seen.append("end")


def main():
    seen, consumer = [], greenlet(consume)
    consumer.switch(seen, greenlet.getcurrent())
    consumer.switch("item")
    print(seen, consumer.dead)


main()
