#!/usr/bin/env python3
from evalcalc.command import main

if __name__ == "__main__":
    main()
