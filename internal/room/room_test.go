package room

import "testing"

// Items of 12 bytes do not divide a huge page.
type item [3]int32

func TestGivesRoomOfAnySizeAndReusesIt(t *testing.T) {
	for _, n := range []int{1, 1000, hugePage / 12, hugePage/12 + 1, hugePage} {
		list := Between([]item{}, n, 2*n)
		if len(list) != 0 || cap(list) < 2*n {
			t.Fatalf("room for %d items has length %d and capacity %d", 2*n, len(list), cap(list))
		}
		filled := Filled(list, 2*n, item{1, 2, 3})
		if &filled[0] != &list[:1][0] || filled[2*n-1] != (item{1, 2, 3}) {
			t.Errorf("room for %d items is not reused and filled", 2*n)
		}
	}
}

func TestKeepsTheFrontAtOrBeyondAPass(t *testing.T) {
	list, front := make([]item, 9000), Front(0)
	for _, i := range []int{-1, 0, 1, 500, 3, 4900, 8999, 50_000} {
		next := Ahead(list, front, i)
		if next < front || int(next) < i {
			t.Errorf("item %d moves the front from %d to %d", i, front, next)
		}
		front = next
	}
}
