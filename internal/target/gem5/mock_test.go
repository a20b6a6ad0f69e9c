package gem5

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// TestMain stands in for gem5 and driver.py, if it is started as they are.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "--listener-mode=off") {
		mock()
		return
	}
	m.Run()
}

// A module that holds one of these numbers has a mishap on the mock.
const (
	Panics = 0x5eed0001 + iota
	PanicsOnce
	Hangs
	IsFatal
	IsCutShort
	KillsGem5
	FreezesGem5
	BreaksAll // from then on, every module panics
)

// Messages of gem5 24.0.
const (
	invalidTransition = `build/X86/mem/ruby/protocol/L1Cache_Transitions.cc:1160: panic: Invalid transition
system.ruby.l13 time: 51234 addr: 0x18040080 event: WB_Ack state: M
Memory Usage: 812340 KBytes
Program aborted at tick 25617000
--- BEGIN LIBC BACKTRACE ---
`
	warning = "src/mem/ruby/system/RubyPort.cc:265: warn: Cache maintenance operations are not supported in Ruby.\n"
)

const mockCores = 2

func mock() {
	socket := os.NewFile(3, "socket")
	requests, replies := json.NewDecoder(socket), json.NewEncoder(socket)
	var s setup
	must(requests.Decode(&s))
	executable, err := os.Open(filepath.Join(s.Folder, "x86.elf"))
	must(err)
	must(replies.Encode(greeting{"x86", mockCores}))

	hasPanicked, isBroken := false, false
	run := func(module []byte) *result {
		has := func(number uint32) bool {
			return bytes.Contains(module, binary.LittleEndian.AppendUint32(nil, number))
		}
		answer := &result{Cycles: 1000, Coverage: map[string]uint64{"L1Cache_Controller.I.Load": 7}}
		switch isBroken = isBroken || has(BreaksAll); {
		case has(Panics), has(PanicsOnce) && !hasPanicked, isBroken:
			hasPanicked = hasPanicked || has(PanicsOnce)
			answer = &result{Died: true, Signal: sigABRT, Messages: warning + invalidTransition}
		case has(Hangs):
			answer.Hung = true
		case has(IsFatal):
			answer = &result{Died: true, Signal: sigABRT, Messages: "src/sim/mem_pool.cc:120: fatal: Out of memory\n"}
		case has(KillsGem5):
			log.Fatal("killed")
		case has(FreezesGem5):
			time.Sleep(time.Hour)
		default:
			if answer.Output = runNatively(executable, module); has(IsCutShort) {
				answer.Output = answer.Output[:len(answer.Output)-1]
			}
		}
		return answer
	}
	for {
		var asked request
		if requests.Decode(&asked) != nil {
			return
		}
		var r reply
		for _, j := range asked.Jobs {
			r.Results = append(r.Results, run(j.Module))
		}
		must(replies.Encode(r))
	}
}

// runNatively has the image run a module on this machine, and returns its output.
func runNatively(executable *os.File, module []byte) []byte {
	input, err := os.CreateTemp("", "module")
	must(err)
	defer input.Close()
	must(os.Remove(input.Name()))
	numbers, _ := binary.Append(nil, binary.LittleEndian, []uint32{mockCores, uint32(len(module))})
	_, err = input.WriteAt(append(numbers, module...), 0)
	must(err)

	var output bytes.Buffer
	cmd := exec.Command("/proc/self/fd/3")
	cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = input, &output, []*os.File{executable}
	pipe, err := cmd.StderrPipe()
	must(err)
	must(cmd.Start())
	marks := bufio.NewReader(pipe)
	for range 3 { // it asks for its cores, for the module, and for the next
		_, err := marks.ReadBytes('?')
		must(err)
	}
	must(cmd.Process.Kill())
	_ = cmd.Wait()
	return output.Bytes()
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
