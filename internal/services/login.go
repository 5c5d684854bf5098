package services

import (
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Login is how another program can connect as a pool does.
type Login struct {
	config  *pgx.ConnConfig
	options url.Values // by libpq's names
}

// tlsOption matches in a URL and in libpq's keyword form. pgx keeps only what it built from them.
var tlsOption = regexp.MustCompile(`[?&\s](sslmode|sslrootcert|sslcert|sslkey)=([^&\s]+)`)

// LoginOf returns a pool's login.
func LoginOf(pool *pgxpool.Pool) Login {
	l := Login{pool.Config().ConnConfig, url.Values{}}
	for _, match := range tlsOption.FindAllStringSubmatch(" "+l.config.ConnString(), -1) {
		value, _ := url.PathUnescape(match[2])
		l.options.Set(match[1], value)
	}
	if pool.Config().AfterConnect != nil { // the owner's login, which OpenReader has made read-only
		l.options.Set("options", "-c default_transaction_read_only=on")
	}
	return l
}

// URL is in the form that libpq and SQLAlchemy share. It leaves out the password.
func (l Login) URL() string {
	address := url.URL{Scheme: "postgresql", User: url.User(l.config.User), Path: "/" + l.config.Database}
	query := l.options.Encode()
	if strings.HasPrefix(l.config.Host, "/") {
		query = fmt.Sprintf("host=%s&port=%d&%s", strings.ReplaceAll(url.QueryEscape(l.config.Host), "%2F", "/"),
			l.config.Port, query)
	} else {
		address.Host = net.JoinHostPort(l.config.Host, fmt.Sprint(l.config.Port))
	}
	// libpq does not read + as a space
	address.RawQuery = strings.ReplaceAll(strings.TrimSuffix(query, "&"), "+", "%20")
	return address.String()
}

// Environ returns DATABASE_URL and libpq's variables, which include the password.
func (l Login) Environ() []string {
	c := l.config
	variables := []string{
		"DATABASE_URL=" + l.URL(), "PGHOST=" + c.Host, fmt.Sprint("PGPORT=", c.Port),
		"PGDATABASE=" + c.Database, "PGUSER=" + c.User, "PGPASSWORD=" + c.Password,
	}
	for name := range l.options {
		variables = append(variables, "PG"+strings.ToUpper(name)+"="+l.options.Get(name))
	}
	return variables
}
