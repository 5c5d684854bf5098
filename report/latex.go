package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"slotwise/store"
)

// latexEscapes keeps text as text, under LaTeX's default font encoding too.
var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, `~`, `\textasciitilde{}`, `^`, `\textasciicircum{}`,
	`<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`, `"`, `\texttt{\char34}`, "`", `\textasciigrave{}`,
	`{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `_`, `\_`, `%`, `\%`, `[`, `{[}`, `]`, `{]}`, `--`, `-{}-{}`,
)

func latexText(text string) string { return latexEscapes.Replace(Printable(text)) }

// latexNumber sets a number that score has written in math mode, for its minus sign and its exponent.
func latexNumber(number string) string {
	if mantissa, exponent, found := strings.Cut(number, "e"); found {
		power, _ := strconv.Atoi(exponent)
		return fmt.Sprintf(`%s \times 10^{%d}`, mantissa, power)
	}
	return number
}

func latexEstimate(estimate store.Estimate) string {
	switch {
	case estimate.Mean == nil:
		return "--"
	case estimate.High == nil:
		return "$" + latexNumber(score(estimate.Mean)) + "$"
	}
	margin := score(new(*estimate.High - *estimate.Mean))
	if mean := score(estimate.Mean); strings.Contains(mean, ".") && !strings.Contains(mean, "e") {
		_, decimals, _ := strings.Cut(mean, ".")
		margin = strconv.FormatFloat(*estimate.High-*estimate.Mean, 'f', len(decimals), 64)
	}
	return fmt.Sprintf(`$%s \pm %s$`, latexNumber(score(estimate.Mean)), latexNumber(margin))
}

// latexTable returns some of a board's trials as a table float, which needs the package booktabs.
func latexTable(sweep string, b board, trials []store.Standing) []byte {
	heads := []string{"Rank"}
	for _, parameter := range b.Varied {
		heads = append(heads, latexText(parameter.Name))
	}
	heads = append(heads, "Seeds", "Iteration", latexText(b.Metric))
	if b.Tested {
		heads = append(heads, "Test")
	}
	alignment := "r" + strings.Repeat("l", len(b.Varied)) + strings.Repeat("r", len(heads)-len(b.Varied)-1)

	var out bytes.Buffer
	row := func(cells []string) { fmt.Fprintf(&out, "    %s \\\\\n", strings.Join(cells, " & ")) }
	fmt.Fprintln(&out, `\begin{table} % needs \usepackage{booktabs}`)
	fmt.Fprintln(&out, `  \centering`)
	fmt.Fprintf(&out, "  \\caption{Sweep %s: %s. Means over seeds, with 95\\%% Student-$t$ intervals.}\n",
		latexText(sweep), latexText(b.Heading()))
	fmt.Fprintf(&out, "  \\begin{tabular}{%s}\n    \\toprule\n", alignment)
	row(heads)
	fmt.Fprintln(&out, `    \midrule`)
	for _, trial := range trials {
		values := settings(b.Varied, trial.Varied)
		for i := range values {
			values[i] = latexText(values[i])
		}
		results := []string{strconv.Itoa(trial.Seeds), optional(trial.Iteration), latexEstimate(trial.Eval)}
		if b.Tested {
			results = append(results, latexEstimate(trial.Test))
		}
		row(slices.Concat([]string{optional(trial.Rank)}, values, results))
	}
	fmt.Fprint(&out, "    \\bottomrule\n  \\end{tabular}\n\\end{table}\n")
	return out.Bytes()
}

// PrintLeaderboardLaTeX prints the rows that PrintLeaderboard would, as a LaTeX table for each ranking.
func PrintLeaderboardLaTeX(ctx context.Context, out io.Writer, reader *store.Reader, name string, top int) error {
	sweep, err := takeSnapshot(ctx, reader, name)
	if err != nil {
		return err
	}
	all, err := sweep.boards(ctx)
	if err != nil {
		return err
	}
	for _, b := range all {
		if _, err := out.Write(latexTable(sweep.Name, b, b.Trials[:min(top, len(b.Trials))])); err != nil {
			return err
		}
	}
	return nil
}
