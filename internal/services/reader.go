package services

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed reader.sql
var provideReader string

// OpenGivenReader connects with ReaderURL, for a user who need not know the owner's password.
func (d Database) OpenGivenReader(ctx context.Context) (*pgxpool.Pool, error) {
	return connectURL(ctx, "reader_url", d.ReaderURL)
}

// OpenReader connects to the owner's database as a role that can only select, which it makes
// if need be. Where the server allows no such role or login, it connects as the owner
// with read-only transactions, so callers must still run one statement at a time and roll it back.
func OpenReader(ctx context.Context, owner *pgxpool.Pool) (*pgxpool.Pool, error) {
	asOwner := owner.Config()
	asReader := asOwner.Copy()
	// Not a startup parameter, which PgBouncer would refuse.
	asOwner.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET default_transaction_read_only = on")
		return err
	}
	login := asReader.ConnConfig
	var err error
	if login.Password, err = readerPassword(login.Password); err != nil {
		return nil, err
	}
	var pool *pgxpool.Pool
	// A login that fails may have a password from before the owner's changed.
	for _, resetPassword := range []bool{false, true} {
		if login.User, err = grantReader(ctx, owner, login.Password, resetPassword); err != nil {
			break
		}
		if pool, err = connect(ctx, asReader); !isRefusal(err) {
			break
		}
	}
	if isRefusal(err) {
		return connect(ctx, asOwner)
	}
	return pool, err
}

// readerPassword derives from the owner's, so that there is no second secret to keep.
func readerPassword(owners string) (string, error) {
	if owners == "" {
		return "", nil
	}
	key, err := pbkdf2.Key(sha256.New, owners, []byte("slotwise reader"), 4096, sha256.Size)
	return hex.EncodeToString(key), err
}

func grantReader(ctx context.Context, owner *pgxpool.Pool, password string, reset bool) (role string, err error) {
	err = pgx.BeginFunc(ctx, owner, func(tx pgx.Tx) error {
		// A DO block takes no parameters, so they travel as settings of the transaction.
		const pass = `SELECT set_config('slotwise.reader', left(current_database(), 47) || '_slotwise_reader', true),
			set_config('slotwise.password', $1, true), set_config('slotwise.reset', $2::boolean::text, true)`
		if err := tx.QueryRow(ctx, pass, password, reset).Scan(&role, nil, nil); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, provideReader)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("make the select-only role: %w", err)
	}
	return role, nil
}

// isRefusal reports whether the server denied a privilege, a write (a standby does) or a login.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	codes := []string{"42501", "25006", "08P01"}
	return ok && (slices.Contains(codes, refusal.Code) || strings.HasPrefix(refusal.Code, "28"))
}
