// Package bucket sorts items by small keys, in linear time and without changing the order of equals.
package bucket

// Index finds the place of each item. Reset it, Count every item's key, Sum, and then Place every item.
// The steps are apart so that callers' loops compile with no calls in them.
type Index []int32

// Reset returns an empty index for the keys below a limit, in x's memory.
func (x Index) Reset(limit int) Index { return append(x[:0], make(Index, limit+2)...) }

// Count records an item's key.
func (x Index) Count(key int32) { x[key+2]++ }

// Sum ends the counting.
func (x Index) Sum() {
	var sum int32
	for i, count := range x {
		sum += count
		x[i] = sum
	}
}

// Place returns where the next item with a key stands in the sorted order.
// Once all are placed, those with key k stand from x[k] up to x[k+1].
func (x Index) Place(key int32) int32 {
	place := x[key+1]
	x[key+1]++
	return place
}
