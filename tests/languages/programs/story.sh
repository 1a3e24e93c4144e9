add() {
    local price=$1
    result=$((total + price)) # ADD
    total=$result
}

prices=(3 5 7)
total=0
for each in "${prices[@]}"; do
    add "$each" # LOOP
done
echo "total $total" # PRINT
exit 3
