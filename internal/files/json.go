package files

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// decodeJSON returns a JSON document as YAML's nodes, or false if text is not one.
// YAML's own reader refuses some JSON, such as a surrogate pair or a line break before a colon.
func decodeJSON(text []byte) (*yaml.Node, bool) {
	repeats := jsontext.AllowDuplicateNames(true) // Entries names the line of one
	if !jsontext.Value(text).IsValid(repeats) {
		return nil, false
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(text), repeats)
	document := &yaml.Node{Kind: yaml.DocumentNode}
	open := []*yaml.Node{document}
	line, counted := 1, int64(0)
	for {
		token, err := decoder.ReadToken()
		if err != nil { // the end, since the text is valid
			return document, true
		}
		line += bytes.Count(text[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()
		parent := open[len(open)-1]
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		switch token.Kind() {
		case '}', ']':
			open = open[:len(open)-1]
			continue
		case '{':
			node.Kind, open = yaml.MappingNode, append(open, node)
		case '[':
			node.Kind, open = yaml.SequenceNode, append(open, node)
		case 'n':
			node.Tag = "!!null"
		default:
			node.Value = token.String()
		}
		parent.Content = append(parent.Content, node)
	}
}
