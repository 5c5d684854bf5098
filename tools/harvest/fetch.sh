# shellcheck shell=bash disable=SC2154
# For scripts to source, once they have set $work.

# fetch PACKAGE unpacks one of Debian 12's source packages into $work/src, through package lists of its own.
fetch() {
	[ -d "$work/src/$1" ] && return
	local apt=(apt-get -qq -o Dir::Etc::sourcelist="$work/apt/sources.list" -o Dir::Etc::sourceparts=-
		-o Dir::State::lists="$work/apt/lists" -o Dir::Cache="$work/apt/cache")
	if [ ! -d "$work/apt" ]; then
		mkdir -p "$work"/apt/{lists,cache/archives}/partial "$work/src"
		apt-get indextargets --format 'deb-src $(REPO_URI) bookworm main' 'Origin: Debian' 'Codename: bookworm' | sort -u >"$work/apt/sources.list"
		"${apt[@]}" update
	fi
	(cd "$work/src" && "${apt[@]}" source --download-only "$1" && dpkg-source -x "$1"_*.dsc "$1" >/dev/null)
}
