price() {
  case "$1" in
    coffee) echo 300 ;;
    tea) echo 250 ;;
  esac
}
