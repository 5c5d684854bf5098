package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"slotwise/internal/services"
)

func newHealthCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Exit 0 if the coordinator or worker that serves --http is ready",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.http == "" {
				return errors.New("give the address to ask, with --http or SLOTWISE_HTTP")
			}
			return services.Probe(cmd.Context(), s.http)
		},
	}
	addSettingFlags(cmd.Flags(), "http")
	return cmd
}
