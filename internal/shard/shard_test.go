package shard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEachItemFallsToOneShard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, items := rapid.IntRange(1, 20).Draw(t, "count"), rapid.Uint64Range(0, 100).Draw(t, "items")
		seen := map[uint64]bool{}
		for number := 1; number <= count; number++ {
			s, err := Parse(fmt.Sprint(number, "/", count))
			if err != nil {
				t.Fatal(err)
			}
			for n := range s.Share(items) {
				item := s.Item(n)
				if seen[item] || item >= items || !s.Has(int(item)) {
					t.Fatalf("%v has item %d", s, item)
				}
				seen[item] = true
			}
		}
		if len(seen) != int(items) {
			t.Fatalf("%d items were dealt", len(seen))
		}
	})
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "1", "1/", "/2", "0/2", "3/2", "-1/2", "1/0", "1/100001", "1/2/3", "a/b"} {
		if s, err := Parse(text); err == nil {
			t.Errorf("%q is read as %v", text, s)
		}
	}
}

func TestJoinCountsEachKeyOnceAndLosesNoViolation(t *testing.T) {
	part := func(number int, end End, entries ...Entry) *Part {
		return &Part{Head: Head{Command: []string{"run"}, Shard: New(number, 5)}, Entries: entries, End: end}
	}
	entry := func(key uint64, text string) Entry {
		return Entry{Key: key, Violation: text == "bad", Output: []byte(text)}
	}
	parts := []*Part{
		part(1, End{}, entry(0, "killed"), entry(5, "bad")),
		part(1, End{Finished: true}, entry(0, "a"), entry(5, "lucky"), entry(10, "c")),
		part(2, End{Error: "no disk"}, entry(1, "b")),
	}
	rapid.Check(t, func(t *rapid.T) {
		whole, err := Join(rapid.Permutation(append(parts, parts...)).Draw(t, "parts"))
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, e := range whole.Entries {
			got += string(e.Output) + " "
		}
		if got += whole.Err.Error(); got != "a b bad c shard 2 of 5 did not finish: no disk\nshards 3-5 of 5 did not finish" {
			t.Fatal(got)
		}
	})
}

func written(t testing.TB) (path string, text []byte) {
	path = filepath.Join(t.TempDir(), "new", "1.part")
	w, err := Create(path, Head{Command: []string{"run"}})
	if err != nil {
		t.Fatal(err)
	}
	w.Add(Entry{Key: 1, Output: []byte("\xff\n")}, 7)
	if err := w.Close(End{Finished: true}); err != nil {
		t.Fatal(err)
	}
	text, _ = os.ReadFile(path)
	return path, text
}

func TestCutPartIsNotFinished(t *testing.T) {
	path, text := written(t)
	for size := range len(text) {
		os.WriteFile(path, text[:size], 0o666)
		parts, err := ReadAll(path)
		if isFinished := len(parts) == 1 && parts[0].Finished; err != nil || isFinished != (size == len(text)-1) {
			t.Errorf("%q: finished is %v, %v", text[:size], isFinished, err)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	path, text := written(t)
	for text, want := range map[string]string{
		`{"concord_part":2,"shard":7}`: ":1: this part has format 2", `{"summary":{}}`: ":1: not a file that -part wrote",
		string(text) + string(text): ":4: damaged",
	} {
		os.WriteFile(path, []byte(text), 0o666)
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestDamagedPartKeepsItsEarlierResults(t *testing.T) {
	path, text := written(t)
	os.WriteFile(path, []byte(strings.Replace(string(text), `"end"`, "\x00", 1)), 0o666)
	if part, err := Read(path); err != nil || part.Finished || len(part.Entries) != 1 || !strings.Contains(part.Error, ":3: damaged") {
		t.Errorf("read %+v, %v", part, err)
	}
}

func FuzzRead(f *testing.F) {
	path, text := written(f)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		os.WriteFile(path, text, 0o666)
		if part, err := Read(path); err == nil {
			if whole, err := Join([]*Part{part}); err != nil || whole.Err == nil && !part.Finished {
				t.Errorf("joined as %v, %v", whole, err)
			}
		}
	})
}
