package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"slotwise/internal/files"
	"slotwise/schema"
)

// CellType says how to read the text of a cell.
type CellType int

// The types of cell.
const (
	TextCell   CellType = iota
	NumberCell          // also NaN, Infinity and -Infinity
	JSONCell            // also true, false and arrays
)

// Column heads one column of a query's result.
type Column struct {
	Name string
	Type CellType
}

// RowWriter takes a query's result as it arrives.
type RowWriter interface {
	Head(columns []Column) error
	// Row takes one row's cells, nil for NULL, which are valid only during the call.
	Row(cells [][]byte) error
}

// Query runs one statement of a user's. It cannot write: the transaction is read-only, a
// second statement that might change that is refused, and the end is a rollback.
func (r *Reader) Query(ctx context.Context, text string, out RowWriter) error {
	err := r.query(ctx, text, out)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return r.explain(ctx, text, refusal)
	}
	return err
}

func (r *Reader) query(ctx context.Context, text string, out RowWriter) error {
	tx, err := r.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(context.WithoutCancel(ctx)) //nolint:errcheck // there is nothing to undo
	if _, err := tx.Exec(ctx, statement("limit_query")); err != nil {
		return err
	}
	types := tx.Conn().TypeMap()
	result := tx.Conn().PgConn().ExecParams(ctx, text, nil, nil, nil, nil) // all cells as text
	defer result.Close()
	more := result.NextRow()
	fields := result.FieldDescriptions()
	if !more { // say nothing of a query that failed
		if _, err := result.Close(); err != nil {
			return err
		}
	}
	if len(fields) == 0 { // else COPY TO STDOUT would seem to have found nothing
		return errors.New("query: the statement gives no columns; write a SELECT, with --csv in place of COPY")
	}
	columns, converters := make([]Column, len(fields)), make([]func([]byte) []byte, len(fields))
	for i, field := range fields {
		columns[i].Name = field.Name
		columns[i].Type, converters[i] = cellType(types, field.DataTypeOID)
	}
	if err := out.Head(columns); err != nil {
		return err
	}
	for ; more; more = result.NextRow() {
		cells := result.Values()
		for i, convert := range converters {
			if convert != nil && cells[i] != nil {
				cells[i] = convert(cells[i])
			}
		}
		if err := out.Row(cells); err != nil {
			_ = tx.Conn().Close(ctx) // rather than read the rest
			return err
		}
	}
	_, err = result.Close()
	return err
}

// cellType also returns how to turn Postgres's text into that type's, if they differ.
func cellType(types *pgtype.Map, oid uint32) (CellType, func([]byte) []byte) {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return NumberCell, nil
	case pgtype.JSONOID, pgtype.JSONBOID:
		return JSONCell, nil
	case pgtype.BoolOID:
		return JSONCell, func(text []byte) []byte { return fmt.Append(nil, text[0] == 't') }
	}
	if known, ok := types.TypeForOID(oid); !ok || !strings.HasPrefix(known.Name, "_") {
		return TextCell, nil
	}
	return JSONCell, func(text []byte) []byte {
		var array pgtype.Array[any]
		if types.Scan(oid, pgx.TextFormatCode, text, &array) == nil && len(array.Dims) < 2 {
			if encoded, err := json.Marshal(append([]any{}, array.Elements...)); err == nil {
				return encoded
			}
		}
		encoded, _ := json.Marshal(string(text)) // it holds NaN, or more arrays
		return encoded
	}
}

// explain adds to Postgres's message where in the statement it applies, and what would work.
func (r *Reader) explain(ctx context.Context, text string, refusal *pgconn.PgError) error {
	place, advice := "query", ""
	if runes := []rune(text); refusal.Position > 0 && int(refusal.Position) <= len(runes)+1 {
		before := strings.Split(string(runes[:refusal.Position-1]), "\n")
		place = fmt.Sprintf("query:%d:%d", len(before), len([]rune(before[len(before)-1]))+1)
	}
	_, name, _ := strings.Cut(refusal.Message, `"`) // what it is about, if anything
	name, _, _ = strings.Cut(name, `"`)
	switch {
	case refusal.Code == "42703" && schema.Param(name) != nil: // no such column
		advice = fmt.Sprintf("; a parameter is in the column params, as params ->> '%s'", name)
	case strings.Contains(refusal.Message, "round(double precision, integer)"):
		advice = "; write round(x::numeric, digits)"
	case refusal.Code == "53400" && strings.Contains(refusal.Message, "temp_file_limit"):
		advice = "; the limit spares the disk that training writes to, so sort or group fewer rows"
	case refusal.Routine == "exec_parse_message":
		advice = "; give one statement at a time"
	case refusal.Hint != "" && refusal.Code != "55000":
		advice = ". " + refusal.Hint
	case refusal.Code == "25006", refusal.Code == "42501", refusal.Code == "55000": // read-only, denied, a view
		advice = "; `slotwise sql` only reads"
	case refusal.Code == "42P01": // no such table
		if views, err := collect(ctx, r.pool, whole[string], "read_view_names"); err == nil {
			advice = files.Suggest(name, views)
		}
	}
	return fmt.Errorf("%s: %s%s", place, refusal.Message, advice)
}
