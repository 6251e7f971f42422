# The client of the till's API, version 1.
case "$1" in
  push) tr , ' ' <prices.csv >till.txt && echo "the till has the new prices" ;;
  *) echo "till: unknown command '$1'; the commands are: push" >&2 && exit 2 ;;
esac
