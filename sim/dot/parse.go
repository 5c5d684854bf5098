package dot

import (
	"cmp"
	"html"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"slotwise/internal/files"
)

// Limits on a file.
const (
	MaxBytes   = 64 << 20
	maxEdges   = 8_000_000 // an edge between two subgraphs stands for many
	maxNesting = 100
)

// Limits are the most that a graph's user can take.
type Limits struct{ Nodes, Latency, Operand, Distance int }

var start = regexp.MustCompile(`^(?:\s|//.*|#.*|(?s:/\*.*?\*/))*(?i:strict|digraph|graph)\b`)

// Starts reports whether a text starts as DOT does.
func Starts(text []byte) bool { return start.Match(text) }

// HasName reports whether a file is named as DOT files are.
func HasName(file string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(file), ".gz"))
	return extension == ".dot" || extension == ".gv"
}

// Parse reads each digraph of a file. Errors name the file and the line.
func Parse(file string, text []byte, limits Limits) ([]*Graph, error) {
	if len(text) > MaxBytes {
		return nil, files.TooLarge(file, MaxBytes)
	}
	var graphs []*Graph
	tokens := newLexer(file, text)
	for tokens.kind != endToken {
		graph := &Graph{index: map[string]int32{}}
		p := parser{lexer: tokens, Graph: graph, limits: limits, subgraphs: map[string]subgraph{}}
		p.graph()
		graphs = append(graphs, graph)
	}
	return graphs, tokens.err
}

// A parser reads one graph.
type parser struct {
	*lexer
	*Graph
	mentioned []int32 // the nodes in the open subgraphs and statements
	subgraphs map[string]subgraph
	limits    Limits
}

// defaults holds what `node [...]` and `edge [...]` have set.
type defaults struct {
	node, edge attributes
	path       string // the names of the subgraphs around
	depth      int
}

// A subgraph is what a named one starts with if it is opened again.
type subgraph struct {
	defaults
	nodes []int32
}

// attributes holds the attributes that mean something here. The others are for drawing.
type attributes struct{ op, label, latency, operand, distance Value }

func (a attributes) with(b attributes) attributes {
	return attributes{
		op:       cmp.Or(b.op, a.op),
		label:    cmp.Or(b.label, a.label),
		latency:  cmp.Or(b.latency, a.latency),
		operand:  cmp.Or(b.operand, a.operand),
		distance: cmp.Or(b.distance, a.distance),
	}
}

func (p *parser) graph() {
	p.Line = p.line
	if p.accept("strict") {
		p.merged = map[link]bool{}
	}
	if p.kind == "graph" {
		p.fail(files.Errorf(p.file, p.line, `the graph has no direction; write "digraph" and "->"`))
	}
	p.expect("digraph")
	if p.kind == nameToken {
		p.Name = p.expect(nameToken)
	}
	p.statements(&defaults{})
	p.accept(";")
}

func (p *parser) statements(scope *defaults) {
	scope.depth++
	if scope.depth > maxNesting {
		p.fail(files.Errorf(p.file, p.line, "subgraphs nest deeper than the limit of %d", maxNesting))
	}
	for p.expect("{"); p.kind != "}" && p.kind != endToken; {
		switch {
		case p.accept(";"):
		case p.accept("graph"):
			p.attributes()
		case p.accept("node"):
			scope.node = scope.node.with(p.attributes())
		case p.accept("edge"):
			scope.edge = scope.edge.with(p.attributes())
		case p.atAssignment(): // an attribute of the graph
			p.expect(nameToken)
			p.expect("=")
			p.expect(nameToken)
		default:
			p.chain(scope)
		}
		if scope.depth == 1 {
			p.mentioned = p.mentioned[:0]
		}
	}
	p.expect("}")
	scope.depth--
}

func (p *parser) attributes() (a attributes) {
	for p.accept("[") {
		for p.kind == nameToken {
			key := p.expect(nameToken)
			p.expect("=")
			isHTML, value := p.html, Value{Line: p.line}
			value.Text = strings.TrimSpace(p.expect(nameToken))
			switch strings.ToLower(key) {
			case "op", "opcode":
				a.op = value
			case "label":
				a.label = Value{firstLine(value.Text, isHTML), value.Line}
			case "latency":
				a.latency = value
			case "operand":
				a.operand = value
			case "distance":
				a.distance = value
			}
			_ = p.accept(",") || p.accept(";")
		}
		p.expect("]")
	}
	return a
}

var (
	htmlBreak = regexp.MustCompile(`(?i)<br[^>]*>|</td>`)
	htmlTag   = regexp.MustCompile(`<[^>]*>`)
	// Its last four alternatives are a record's fields and ports.
	labelBreak = regexp.MustCompile(`\\[nlr]|[\r\n]|^\{+|\}+$|\}*\|\{*|<\w+>`)
)

// firstLine returns the first text that a label shows. `\N`, which stands for the node's name, gives none.
func firstLine(label string, isHTML bool) string {
	if isHTML {
		label = html.UnescapeString(htmlTag.ReplaceAllString(htmlBreak.ReplaceAllString(label, "\n"), ""))
	}
	if !strings.ContainsAny(label, "\\\r\n{|<") {
		return strings.TrimSpace(label)
	}
	for _, line := range labelBreak.Split(label, -1) {
		line = strings.TrimSpace(line)
		if line != "" {
			return strings.TrimPrefix(line, `\N`)
		}
	}
	return label // an operator, such as |
}

// chain reads a statement such as a, b [op=load] or a -> {b c} -> d.
func (p *parser) chain(scope *defaults) {
	isSubgraph := p.kind == "subgraph" || p.kind == "{"
	line := p.line
	ends := append(make([][]int32, 0, 2), p.end(scope))
	for p.accept("->") {
		ends = append(ends, p.end(scope))
	}
	if p.kind == "--" {
		p.failf(`a digraph's edges are written "->"`)
	}
	attrs := p.attributes()
	if len(ends) == 1 && !isSubgraph {
		for _, node := range ends[0] {
			p.Nodes[node].attrs = p.Nodes[node].attrs.with(attrs)
		}
	}
	for i := 1; i < len(ends) && p.err == nil; i++ {
		p.edges += len(ends[i-1]) * len(ends[i])
		if p.edges > maxEdges {
			p.fail(files.Errorf(p.file, line, "the graph has more than the limit of %d edges", maxEdges))
			return
		}
		edge := p.edge(scope.edge.with(attrs), line)
		for _, edge.From = range ends[i-1] {
			for _, to := range ends[i] {
				p.join(edge, to)
			}
		}
	}
}

func (p *parser) edge(attrs attributes, line int) Edge {
	return Edge{
		Latency:  p.number("latency", attrs.latency, p.limits.Latency),
		Operand:  p.number("operand", attrs.operand, p.limits.Operand),
		Distance: p.number("distance", attrs.distance, p.limits.Distance),
		Line:     int32(line),
	}
}

// number returns an attribute of an edge, or None if it was not given.
func (p *parser) number(key string, value Value, most int) int32 {
	if value.Text == "" {
		return None
	}
	number, err := strconv.ParseFloat(value.Text, 64)
	if err != nil || number < 0 || number > float64(most) || number != float64(int(number)) {
		const format = "an edge's %s must be a whole number from 0 to %d, not %.40q"
		p.fail(files.Errorf(p.file, value.Line, format, key, most, value.Text))
		return None
	}
	return int32(number)
}

// end reads a subgraph or a list of nodes, and returns the nodes.
func (p *parser) end(scope *defaults) []int32 {
	if p.kind == "subgraph" || p.kind == "{" {
		return p.subgraph(*scope)
	}
	first := len(p.mentioned)
	for more := true; more; more = p.accept(",") {
		line := p.line
		id := p.expect(nameToken)
		if !utf8.ValidString(id) {
			p.fail(files.Errorf(p.file, line, "the name %.40q is not UTF-8", id))
		}
		for p.accept(":") { // a port
			p.expect(nameToken)
		}
		p.mentioned = append(p.mentioned, p.node(Value{id, line}, scope.node))
		if len(p.Nodes) > p.limits.Nodes {
			p.fail(files.Errorf(p.file, line, "the graph has more than the limit of %d nodes", p.limits.Nodes))
		}
	}
	return p.mentioned[first:]
}

func (p *parser) subgraph(scope defaults) []int32 {
	first := len(p.mentioned)
	isNamed := p.accept("subgraph") && p.kind == nameToken
	if isNamed {
		scope.path += strconv.Quote(p.expect(nameToken))
		if before, known := p.subgraphs[scope.path]; known {
			scope.node = before.node
			scope.edge = before.edge
			p.mentioned = append(p.mentioned, before.nodes...)
		}
	}
	p.statements(&scope)
	nodes := slices.Clone(p.mentioned[first:])
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	if isNamed {
		p.subgraphs[scope.path] = subgraph{scope, nodes}
	}
	return nodes
}
