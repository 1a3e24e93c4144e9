import logging
import sys
import warnings


class Noisy:
    def __repr__(self):
        logging.warning("shown")
        warnings.warn("shown", stacklevel=1)
        return "Noisy()"


def main():
    logging.basicConfig(stream=sys.stdout, level=logging.DEBUG)
    warnings.simplefilter("error")
    noisy = Noisy()
    logging.info("made %s", type(noisy).__name__)
    sys.exit(3)


main()
