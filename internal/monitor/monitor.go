package monitor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/concord-verify/concord/internal/textfile"
)

// A Monitor is NEMU's command prompt.
type Monitor struct {
	*Session
	Keyboard *Keyboard
	Screen   *Screen
	// Fail reports a bad command of a script. A person at a terminal is only told.
	Fail func(error)

	last string // the command that an empty line repeats
}

// ErrNoCommands says that the input was no terminal and held no command.
var ErrNoCommands = errors.New("no commands")

var errQuit = errors.New("quit")

// Serve obeys commands until q or the end of the input.
func (m *Monitor) Serve(ctx context.Context) error {
	input := &keyReader{ctx: ctx, keys: m.Keyboard.keys}
	if m.Keyboard.IsTerminal() {
		return m.converse(ctx, input)
	}
	lines, result := bufio.NewScanner(input), ErrNoCommands
	lines.Buffer(nil, 1<<20)
	for number := 1; lines.Scan() && ctx.Err() == nil; number++ {
		line, _ := textfile.Decode("", lines.Bytes()) // what is no text is no command either
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		result = nil
		if err := m.obey(ctx, line); err == errQuit {
			return nil
		} else if err != nil {
			m.Fail(&textfile.Error{File: "standard input", Line: number, Err: err})
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := lines.Err(); err != nil {
		return &textfile.Error{File: "standard input", Err: err}
	}
	return result
}

// converse takes commands from a terminal, with line editing, history and completion.
func (m *Monitor) converse(ctx context.Context, input io.Reader) error {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{input, m.Screen.Writer}, "(concord) ")
	editor.AutoCompleteCallback = m.complete
	fmt.Fprintln(m.Screen, `Type "help" for the commands, or "c" to run.`)
	for {
		if width, height, err := term.GetSize(int(m.Keyboard.file.Fd())); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // only writing can fail
		}
		restore := passKeys(m.Keyboard.file)
		line, err := editor.ReadLine()
		restore()
		if err != nil {
			fmt.Fprintln(m.Screen)
			return ctx.Err()
		}
		if line = strings.TrimSpace(line); line == "" {
			line = m.last
		}
		m.last = ""
		if err := m.obey(ctx, line); err == errQuit {
			return nil
		} else if err != nil {
			fmt.Fprintln(m.Screen, err)
		}
	}
}

// complete extends the command or the symbol before the cursor, as far as all candidates agree.
func (m *Monitor) complete(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	start := strings.LastIndexAny(line[:cursor], " (*+-") + 1
	var names []string
	if start == 0 {
		for _, c := range commands() {
			names = append(names, strings.Fields(c.names)...)
		}
	} else {
		for _, s := range m.Board.Symbols {
			names = append(names, s.Name)
		}
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, line[start:cursor]) }); len(names) == 0 {
		return line, cursor, true
	}
	common := slices.Min(names)
	for last := slices.Max(names); !strings.HasPrefix(last, common); {
		common = common[:len(common)-1]
	}
	return line[:start] + common + line[cursor:], start + len(common), true
}

func (m *Monitor) obey(ctx context.Context, line string) error {
	name, rest := cutWord(line)
	for _, c := range commands() {
		if slices.Contains(strings.Fields(c.names), strings.ToLower(name)) {
			if c.arguments == "" && rest != "" {
				return fmt.Errorf("%s takes no argument", name)
			}
			return c.run(m, ctx, rest)
		}
	}
	if name == "" {
		return nil
	}
	return fmt.Errorf("unknown command %q; try help", name)
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// resume runs the guest, which has the terminal meanwhile.
func (m *Monitor) resume(ctx context.Context, n uint64) error {
	if m.Last.Ended() || m.Last.Over {
		return errors.New("the guest has ended")
	}
	if m.Keyboard.IsTerminal() {
		var release func()
		ctx, release = m.Keyboard.Lend(ctx, &m.Board.Console)
		defer release()
	}
	m.Resume(ctx, n)
	m.Screen.EndLine()
	m.Report(m.Screen)
	return nil
}
