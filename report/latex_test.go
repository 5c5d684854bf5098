package report

import (
	"testing"

	"slotwise/schema"
	"slotwise/store"
)

func TestLaTeXKeepsTextAsText(t *testing.T) {
	b := board{Metric: "gradient_norm", Varied: []schema.Parameter{{Name: "train"}}, Trials: []store.Standing{
		{
			Rank:      new(1),
			Iteration: new(50),
			Seeds:     3,
			Task:      "block",
			Machine:   "dsp4",
			Corpus:    "50%.jsonl",
			Varied: map[string]any{
				"train": `\input{x}&$y^~#`,
			},
			Eval: store.Estimate{Mean: new(-1.5), High: new(-1.498)},
		},
		{
			Rank:      new(2),
			Iteration: new(9),
			Seeds:     1,
			Varied:    map[string]any{"train": "a--b"},
			Eval:      store.Estimate{Mean: new(2e-7)},
		},
	}}
	const want = `\begin{table} % needs \usepackage{booktabs}
  \centering
  \caption{Sweep a\_b: task block, machine dsp4, regions 50\%.jsonl. Means over seeds, with 95\% Student-$t$ intervals.}
  \begin{tabular}{rlrrr}
    \toprule
    Rank & train & Seeds & Iteration & gradient\_norm \\
    \midrule
    1 & \textbackslash{}input\{x\}\&\$y\textasciicircum{}\textasciitilde{}\# & 3 & 50 & $-1.5000 \pm 0.0020$ \\
    2 & a-{}-{}b & 1 & 9 & $2 \times 10^{-7}$ \\
    \bottomrule
  \end{tabular}
\end{table}
`
	if got := string(latexTable("a_b", b, b.Trials)); got != want {
		t.Errorf("got\n%s", got)
	}
}
