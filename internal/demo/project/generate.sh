# Prints prices.sh, which is made from prices.csv.
echo 'price() {'
echo '  case "$1" in'
while IFS=, read -r item cents; do
  echo "    $item) echo $cents ;;"
done <prices.csv
echo '  esac'
echo '}'
