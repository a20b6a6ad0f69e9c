package board

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// grown makes a file far larger than any memory, by a hole at its end.
func grown(t *testing.T, path string) string {
	if runtime.GOOS != "linux" {
		t.Skip("the file might really take its size")
	}
	if err := os.Truncate(path, 1<<40); err != nil {
		t.Skip(err)
	}
	return path
}

func TestOnlyWhatIsLoadedIsRead(t *testing.T) {
	small, large := rawImage(t, 0x6f), grown(t, rawImage(t, 0x6f))
	for _, spec := range []Spec{{Image: large}, {Image: small, Kernel: large}, {Image: small, Initrd: large}, {Image: small, Tree: large}} {
		if _, err := New(spec); err == nil || !strings.Contains(err.Error(), "more than the board's memory") {
			t.Errorf("%+v gave %v", spec, err)
		}
	}
	program := grown(t, build(t, "ticks"))
	if b, _ := start(t, Spec{Image: program, Symbols: []string{program}}); b.Symbols.Describe(b.Entry) != "_start" {
		t.Errorf("the symbols are %v", b.Symbols)
	}
}

func TestSnapshotSkipsTheHolesOfADisk(t *testing.T) {
	disk := grown(t, writeFile(t, []byte("first")))
	b, _ := start(t, Spec{Image: rawImage(t, 0x6f), RAMSize: 1 << 20, Disk: disk})
	b.disk.Disk.Write(1<<39, []byte("later"))
	loaded := reload(t, b).disk.Disk
	for offset, want := range map[uint64]string{0: "first", 1 << 39: "later"} {
		got := make([]byte, len(want))
		if loaded.Read(offset, got); string(got) != want {
			t.Errorf("the disk has %q at %#x, want %q", got, offset, want)
		}
	}
}

// FuzzImage holds an image to the room that it is given.
func FuzzImage(f *testing.F) {
	const room = 1 << 12
	f.Add([]byte("\x6f\x00\x00\x00"))
	f.Add([]byte("\x7fELF\x01\x01\x01" + strings.Repeat("\x00", 9) + "\x02\x00\xf3\x00\x01\x00\x00\x00\x00\x00\x00\x80\x34\x00\x00\x00" +
		strings.Repeat("\x00", 8) + "\x34\x00\x20\x00\x01\x00\x28\x00\x00\x00\x00\x00" + // then one segment of one instruction
		"\x01\x00\x00\x00\x54\x00\x00\x00\x00\x00\x00\x80\x00\x00\x00\x80\x04\x00\x00\x00\x08\x00\x00\x00" + strings.Repeat("\x00", 8) + "\x6f\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		image, err := parseImage(input{io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), room}, 0x8000_0000)
		if err != nil {
			return
		}
		total := 0
		for _, s := range image.Segments {
			if total += len(s.Data); uint64(len(s.Data)) > s.Size || !bytes.Contains(data, s.Data) || total > room {
				t.Fatalf("the segment %+v has %d bytes, which makes %d", s.Range, len(s.Data), total)
			}
		}
	})
}

// FuzzSnapshot changes what lies within the compression. A machine that loads must run, and can be saved again.
func FuzzSnapshot(f *testing.F) {
	for _, name := range []string{"virt", "nju"} {
		spec := Spec{Board: name, Image: rawImage(f, 0x00150513, 0x10500073, 0xff9ff06f), RAMSize: 64 << 10} // a count, and wfi
		if name == "virt" {
			spec.Disk = spec.Image
		}
		b, err := New(spec)
		if err != nil {
			f.Fatal(err)
		}
		b.Run(f.Context(), 20)
		h := b.header()
		line, _ := json.Marshal(h)
		f.Add(line, h.Devices, []byte("\x00\x00\x00\x80\x00\x00\x00\x00\x13\x05\x15\x00\x73\x00\x50\x10\x6f\xf0\x9f\xff"))
		f.Add(bytes.Replace(line, []byte(`"MSU"`), []byte(`""`), 1), h.Devices, []byte{})
	}
	f.Fuzz(func(t *testing.T, line, devices, page []byte) {
		var h header
		if json.Unmarshal(line, &h) != nil || h.RAMSize > 1<<20 {
			return
		}
		h.Devices = devices
		stream, _ := json.Marshal(h)
		if stream = append(stream, '\n'); len(page) > 0 {
			stream = append(stream, append(bytes.Clone(page), make([]byte, 8+4096)...)[:8+4096]...)
		}
		b, err := readSnapshot(bytes.NewReader(stream), Spec{}.Hart)
		if err != nil || b.Map.capacity() > 4<<20 {
			return
		}
		b.Run(t.Context(), 100)
		if diff := cmp.Diff(b.Hart.Regs[:64], reload(t, b).Hart.Regs[:64]); diff != "" {
			t.Error(diff)
		}
	})
}
