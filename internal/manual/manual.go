// Package manual lets tests run the commands in the pages of the manual.
//
// A fenced block holds commands if its language is sh, or if a line starts with
// "concord " or "$ ". Words after the language do not show on the page:
//
//	sh pattern      the commands only show a form, and are not run
//	sh needs=A,B    they are skipped unless these programs are on PATH
//
// A command must exit with 0, unless its comment says "exits with 1" or "exits with 0 or 1".
package manual

import (
	"regexp"
	"slices"
	"strings"
)

// A Block is a series of commands for one shell.
type Block struct {
	Line      int
	IsPattern bool
	Needs     []string
	Commands  []Command
}

// A Command may go on over several lines.
type Command struct {
	Line     int
	Text     string
	Statuses []string
}

var statusComment = regexp.MustCompile(`\s#.*exits with (\d(?: or \d)*)`)

// Blocks returns those of a page that hold commands.
func Blocks(page string) (blocks []Block) {
	lines := strings.Split(page, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	for i := 0; i < len(lines); i++ {
		info, opens := strings.CutPrefix(lines[i], "```")
		if !opens {
			continue
		}
		body := lines[i+1:]
		if end := slices.Index(body, "```"); end >= 0 {
			body = body[:end]
		}
		if b := parseBlock(i+1, strings.Fields(info), body); b.Commands != nil {
			blocks = append(blocks, b)
		}
		i += len(body) + 1
	}
	return blocks
}

func parseBlock(fenceLine int, info, body []string) Block {
	b := Block{Line: fenceLine, IsPattern: slices.Contains(info, "pattern")}
	has := func(prefix string) bool {
		return slices.ContainsFunc(body, func(line string) bool { return strings.HasPrefix(line, prefix) })
	}
	prompt := ""
	if has("$ ") {
		prompt = "$ "
	} else if !slices.Contains(info, "sh") && !has("concord ") {
		return b
	}
	for _, word := range info {
		if list, ok := strings.CutPrefix(word, "needs="); ok {
			b.Needs = strings.Split(list, ",")
		}
	}
	for i := 0; i < len(body); i++ {
		text, isCommand := strings.CutPrefix(body[i], prompt)
		if !isCommand || text == "" || text[0] == '#' {
			continue
		}
		c := Command{Line: fenceLine + 1 + i, Text: text, Statuses: []string{"0"}}
		for ; strings.HasSuffix(c.Text, `\`) && i+1 < len(body); i++ {
			c.Text = strings.TrimSuffix(c.Text, `\`) + body[i+1]
		}
		if match := statusComment.FindStringSubmatch(c.Text); match != nil {
			c.Statuses = strings.Split(match[1], " or ")
		}
		b.Commands = append(b.Commands, c)
	}
	return b
}
