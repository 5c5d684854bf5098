package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/internal/files"
	"slotwise/report"
)

const maxQueryBytes = 1 << 20

func newSQLCommand(s *settings) *cobra.Command {
	var asJSON, asCSV bool
	var file string
	cmd := &cobra.Command{
		Use:   "sql [--json | --csv] QUERY",
		Short: "Query results, during a sweep or after it",
		Long: `Runs one read-only statement. The views are sweeps, runs, metrics, models, lineage,
evaluations, leaderboard, workers and jobs. A QUERY of - is read from standard input.`,
		Example: `  slotwise sql "select rank, varied, mean, ci_low, ci_high from leaderboard order by sweep, rank"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			query := strings.Join(args, "")
			if query == "-" {
				query, file = "", "/dev/stdin"
			}
			if (strings.TrimSpace(query) == "") == (file == "") {
				return withUsage(cmd, errors.New("give one query in quotes, or else --file"))
			}
			if file != "" {
				text, err := files.ReadText(file, maxQueryBytes)
				if err != nil {
					return err
				}
				query = string(text)
			}
			reader, release, err := s.readResults(cmd.Context())
			if err != nil {
				return err
			}
			defer release()
			var rows report.Rows = report.NewTable(cmd.OutOrStdout())
			switch {
			case asJSON:
				rows = report.NewJSON(cmd.OutOrStdout())
			case asCSV:
				rows = report.NewCSV(cmd.OutOrStdout())
			}
			if err := reader.Query(cmd.Context(), query, rows); err != nil {
				return err
			}
			return rows.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a row")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV that is safe to open in a spreadsheet")
	cmd.Flags().StringVarP(&file, "file", "f", "", "read the query from a `file`")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	return cmd
}

// protectSQLComments keeps a query that starts with a comment from being read as a flag. No flag spans lines.
func protectSQLComments(args []string) []string {
	if !slices.Contains(args, "sql") {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "--") && strings.Contains(arg, "\n") {
			args[i] = " " + arg
		}
	}
	return args
}
