package report

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// tokenMark begins a token in an address. People add "?token=" even to one that has a query already.
var tokenMark = regexp.MustCompile(`(?:^|[?&])token=`)

// forToken admits requests that carry the token. One in the address is moved to a cookie, for the links that follow.
func forToken(token string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	isToken := func(given string) bool {
		got := sha256.Sum256([]byte(given))
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
	// Browsers share cookies between a host's ports, so each token needs a name of its own.
	cookieName := fmt.Sprintf("slotwise_%.4x", sha256.Sum256(want[:]))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var admitted bool
		if mark := tokenMark.FindStringIndex(r.URL.RawQuery); mark != nil {
			var rest string
			rest, admitted = cutToken(r.URL.RawQuery[mark[1]:], isToken)
			r.URL.RawQuery = strings.Trim(r.URL.RawQuery[:mark[0]]+"&"+rest, "&")
			if admitted {
				http.SetCookie(w, &http.Cookie{
					Name: cookieName, Value: url.QueryEscape(token),
					Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
				})
			}
		} else if cookie, err := r.Cookie(cookieName); err == nil {
			given, _ := url.QueryUnescape(cookie.Value)
			admitted = isToken(given)
		}
		if !admitted && !isToken(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "This dashboard needs its token. Add ?token=TOKEN to the address.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// cutToken looks for the token at the start of the end of a query, as it was pasted or as it was escaped,
// and returns the arguments that follow it.
func cutToken(query string, isToken func(string) bool) (rest string, found bool) {
	matches := func(text string) bool {
		keepingPlus, _ := url.PathUnescape(text)
		unescaped, _ := url.QueryUnescape(text)
		return isToken(text) || isToken(keepingPlus) || isToken(unescaped)
	}
	if matches(query) { // a token may hold "&"
		return "", true
	}
	first, rest, _ := strings.Cut(query, "&")
	return rest, matches(first)
}
