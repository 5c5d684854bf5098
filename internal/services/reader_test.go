package services_test

import (
	"testing"

	"slotwise/internal/servertest"
	"slotwise/internal/services"
)

func TestReaderCanOnlySelect(t *testing.T) {
	ctx, owner := t.Context(), servertest.Database(t)
	// The second table stands for a later migration's.
	for _, table := range []string{"first", "second"} {
		if _, err := owner.Exec(ctx, "CREATE TABLE "+table+" AS SELECT 7 AS n"); err != nil {
			t.Fatal(err)
		}
		reader, err := services.OpenReader(ctx, owner)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		for _, write := range []string{"DELETE FROM " + table, "DROP TABLE " + table, "CREATE TABLE other ()", "SET ROLE slotwise",
			"SELECT lo_create(0)", "SELECT lo_creat(-1)", "SELECT lo_from_bytea(0, 'x')", "SELECT lo_import('PG_VERSION')"} {
			if _, err := reader.Exec(ctx, "SET TRANSACTION READ WRITE; "+write); err == nil {
				t.Errorf("the reader ran %q", write)
			}
		}
		var n int
		if err := reader.QueryRow(ctx, "SELECT n FROM "+table).Scan(&n); err != nil || n != 7 {
			t.Errorf("read %d, %v", n, err)
		}
	}
}
