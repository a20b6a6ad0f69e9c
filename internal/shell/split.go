package shell

import (
	"errors"
	"strings"
)

// Split returns the words of a command. Quotes and backslashes keep a word
// together as in a shell, and nothing else is special.
func Split(command string) (words []string, err error) {
	var word []byte // nil between words
	var quote byte
	for i := 0; i < len(command); i++ {
		c := command[i]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote, word = c, append([]byte{}, word...)
		case c == '\\' && i+1 < len(command) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", command[i+1]) >= 0):
			i++
			word = append(word, command[i])
		case quote != 0 || strings.IndexByte(" \t\r\n", c) < 0:
			word = append(word, c)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	if word != nil {
		words = append(words, string(word))
	}
	return words, nil
}
