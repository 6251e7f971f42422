. ./prices.sh
while read -r item want; do
  got=$(price "$item")
  if [ "$got" != "$want" ]; then
    echo "FAIL: $item costs ${got:-nothing}, want $want"
    exit 1
  fi
done <menu.txt
if [ "$(sh generate.sh)" != "$(cat prices.sh)" ]; then
  echo "FAIL: prices.sh differs from what generate.sh prints"
  exit 1
fi
echo "ok: all prices match the menu"
