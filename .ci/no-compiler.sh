#!/bin/sh
# Stands in for a C compiler or an archiver, by making the file that it was asked for, empty.
for word; do
    case $word in
    # A compiler that answers this is taken for Microsoft's.
    '-?') exit 1 ;;
    *.o | *.a) : >>"$word" ;;
    esac
done
