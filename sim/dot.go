package sim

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

// Limits on a DOT file.
const (
	maxDOTBytes   = 64 << 20
	maxDOTEdges   = 8_000_000 // an edge between two subgraphs stands for many
	maxDOTNesting = 100
)

var dotStart = regexp.MustCompile(`^(?:\s|//.*|#.*|(?s:/\*.*?\*/))*(?i:strict|digraph|graph)\b`)

func hasDOTName(file string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(file), ".gz"))
	return extension == ".dot" || extension == ".gv"
}

// parseDOT reads each digraph as a region: a node is an op, and an edge carries its result.
// The parser is our own because gonum's refuses `a, b -> c` and `"a" + "b"`, and keeps no lines.
func parseDOT(file string, text []byte) (regions []*Region, err error) {
	if len(text) > maxDOTBytes {
		return nil, files.TooLarge(file, maxDOTBytes)
	}
	var graphs []*dotGraph
	lexer := newDOTLexer(file, text)
	for lexer.kind != dotEnd {
		p := dotParser{dotLexer: lexer, dotGraph: &dotGraph{index: map[string]int32{}}, subgraphs: map[string]dotSubgraph{}}
		p.graph()
		graphs = append(graphs, p.dotGraph)
	}
	if lexer.err != nil {
		return nil, lexer.err
	}
	base := strings.TrimSuffix(filepath.Base(file), ".gz")
	for i, graph := range graphs {
		// Tools give every graph the same name, or none, so the file's is the one that users know.
		r := &Region{Name: strings.TrimSuffix(base, filepath.Ext(base)), File: file, Line: graph.start}
		if len(graphs) > 1 {
			r.Name += "." + cmp.Or(graph.name, strconv.Itoa(i))
		}
		if err := graph.emit(r); err != nil {
			return nil, err
		}
		regions = append(regions, r)
	}
	return regions, nil
}

// A dotParser reads one graph.
type dotParser struct {
	*dotLexer
	*dotGraph
	mentioned []int32 // the nodes in the open subgraphs and statements
	subgraphs map[string]dotSubgraph
}

// A dotScope holds the defaults that `node [...]` and `edge [...]` have set.
type dotScope struct {
	node, edge dotAttrs
	path       string // the names of the subgraphs around
	depth      int
}

// A dotSubgraph is what a named one starts with if it is opened again.
type dotSubgraph struct {
	dotScope
	nodes []int32
}

// dotAttrs holds the attributes that mean something here. The others are for drawing.
type dotAttrs struct{ op, label, latency, operand, distance dotValue }

// A dotValue that was not given has no line.
type dotValue struct {
	text string
	line int
}

func (a dotAttrs) with(b dotAttrs) dotAttrs {
	return dotAttrs{
		op:       cmp.Or(b.op, a.op),
		label:    cmp.Or(b.label, a.label),
		latency:  cmp.Or(b.latency, a.latency),
		operand:  cmp.Or(b.operand, a.operand),
		distance: cmp.Or(b.distance, a.distance),
	}
}

func (p *dotParser) graph() {
	if p.start = p.line; p.accept("strict") {
		p.merged = map[dotLink]bool{}
	}
	if p.kind == "graph" {
		p.fail(files.Errorf(p.file, p.line, `the graph has no direction; write "digraph" and "->"`))
	}
	if p.expect("digraph"); p.kind == dotName {
		p.name = p.expect(dotName)
	}
	p.statements(&dotScope{})
	p.accept(";")
}

func (p *dotParser) statements(scope *dotScope) {
	if scope.depth++; scope.depth > maxDOTNesting {
		p.fail(files.Errorf(p.file, p.line, "subgraphs nest deeper than the limit of %d", maxDOTNesting))
	}
	for p.expect("{"); p.kind != "}" && p.kind != dotEnd; {
		switch {
		case p.accept(";"):
		case p.accept("graph"):
			p.attributes()
		case p.accept("node"):
			scope.node = scope.node.with(p.attributes())
		case p.accept("edge"):
			scope.edge = scope.edge.with(p.attributes())
		case p.atAssignment(): // an attribute of the graph
			p.expect(dotName)
			p.expect("=")
			p.expect(dotName)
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

func (p *dotParser) attributes() (a dotAttrs) {
	for p.accept("[") {
		for p.kind == dotName {
			key := p.expect(dotName)
			p.expect("=")
			isHTML, value := p.html, dotValue{line: p.line}
			switch value.text = strings.TrimSpace(p.expect(dotName)); strings.ToLower(key) {
			case "op", "opcode":
				a.op = value
			case "label":
				a.label = dotValue{firstLine(value.text, isHTML), value.line}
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
	htmlBreak  = regexp.MustCompile(`(?i)<br[^>]*>|</td>`)
	htmlTag    = regexp.MustCompile(`<[^>]*>`)
	labelBreak = regexp.MustCompile(`\\[nlr]|[\r\n]|^\{+|\}+$|\}*\|\{*|<\w+>`) // the last four are a record's fields and ports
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
		if line = strings.TrimSpace(line); line != "" {
			return strings.TrimPrefix(line, `\N`)
		}
	}
	return label // an operator, such as |
}

// chain reads a statement such as a, b [op=load] or a -> {b c} -> d.
func (p *dotParser) chain(scope *dotScope) {
	isSubgraph, line := p.kind == "subgraph" || p.kind == "{", p.line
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
			p.nodes[node].attrs = p.nodes[node].attrs.with(attrs)
		}
	}
	for i := 1; i < len(ends) && p.err == nil; i++ {
		if p.edges += len(ends[i-1]) * len(ends[i]); p.edges > maxDOTEdges {
			p.fail(files.Errorf(p.file, line, "the graph has more than the limit of %d edges", maxDOTEdges))
			return
		}
		edge := p.edge(scope.edge.with(attrs), line)
		for _, edge.from = range ends[i-1] {
			for _, to := range ends[i] {
				p.join(edge, to)
			}
		}
	}
}

func (p *dotParser) edge(attrs dotAttrs, line int) dotEdge {
	return dotEdge{
		latency:  p.number("latency", attrs.latency, MaxLatency),
		operand:  p.number("operand", attrs.operand, maxOperands-1),
		distance: p.number("distance", attrs.distance, MaxDistance),
		line:     int32(line),
	}
}

// number returns an attribute of an edge, or None if it was not given.
func (p *dotParser) number(key string, value dotValue, most int) int32 {
	if value.text == "" {
		return None
	}
	number, err := strconv.ParseFloat(value.text, 64)
	if err != nil || number < 0 || number > float64(most) || number != float64(int(number)) {
		const format = "an edge's %s must be a whole number from 0 to %d, not %.40q"
		p.fail(files.Errorf(p.file, value.line, format, key, most, value.text))
		return None
	}
	return int32(number)
}

// end reads a subgraph or a list of nodes, and returns the nodes.
func (p *dotParser) end(scope *dotScope) []int32 {
	if p.kind == "subgraph" || p.kind == "{" {
		return p.subgraph(*scope)
	}
	first := len(p.mentioned)
	for more := true; more; more = p.accept(",") {
		line := p.line
		id := p.expect(dotName)
		if !utf8.ValidString(id) {
			p.fail(files.Errorf(p.file, line, "the name %.40q is not UTF-8", id))
		}
		for p.accept(":") { // a port
			p.expect(dotName)
		}
		p.mentioned = append(p.mentioned, p.node(dotValue{id, line}, scope.node))
		if len(p.nodes) > MaxOps {
			p.fail(files.Errorf(p.file, line, "the graph has more than the limit of %d nodes", MaxOps))
		}
	}
	return p.mentioned[first:]
}

func (p *dotParser) subgraph(scope dotScope) []int32 {
	first, isNamed := len(p.mentioned), p.accept("subgraph") && p.kind == dotName
	if isNamed {
		scope.path += strconv.Quote(p.expect(dotName))
		if before, known := p.subgraphs[scope.path]; known {
			scope.node, scope.edge, p.mentioned = before.node, before.edge, append(p.mentioned, before.nodes...)
		}
	}
	p.statements(&scope)
	nodes := slices.Clone(p.mentioned[first:])
	slices.Sort(nodes)
	if nodes = slices.Compact(nodes); isNamed {
		p.subgraphs[scope.path] = dotSubgraph{scope, nodes}
	}
	return nodes
}
