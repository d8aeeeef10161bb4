# What a later release's output lacks of a sample. tests/e2e/release_1_1.bats uses it.

# Advice, sizing and wording may get better. Below these members only names and types are held.
def is_free: test("^(advice(_runs)?|ask_.*|mem_option|notes|text|message|trace|also|settings|when|unless"
	+ "|histogram|outliers|waste|sizing|decisions|users|\($also_free))$");

# The paths that $new has lost of $old. What is free may also become null, or an empty list.
def lost($old; $new; $path; $free):
	if $free and ($old == null or $new == null) then empty
	elif ($old | type) != ($new | type) then "\($path) was \($old | tojson), and is \($new | tojson)"
	elif ($old | type) == "object" then
		($old | keys[]) as $key |
		if $new | has($key) then lost($old[$key]; $new[$key]; "\($path).\($key)"; $free or ($key | is_free))
		else "\($path).\($key) is gone" end
	elif ($old | type) == "array" and $free then
		$old[] as $item | [$new[] as $other | [lost($item; $other; "\($path)[]"; true)]] | min_by(length) // [] | .[]
	elif ($old | type) == "array" then
		if ($old | length) != ($new | length) then "\($path) had \($old | length) items, and has \($new | length)"
		else ($old | keys[]) as $i | lost($old[$i]; $new[$i]; "\($path)[\($i)]"; false) end
	elif $free or $old == $new then empty
	else "\($path) was \($old | tojson), and is \($new | tojson)" end;

# Kinds and groups come in the order of what advice would save.
def in_order: with_entries(if .key == "kinds" or .key == "groups" then .value |= sort_by(.key // .kind) else . end);

def lost_of_json($old; $new): lost($old | fromjson | in_order; $new | fromjson | in_order; ""; false);

def table: rtrimstr("\n") | split("\n") | map([. + "," | scan("((?:\"[^\"]*\")+|[^,]*),")[0]]);

def rows: .[0] as $names | .[1:] | sort_by(.[0]) | map([$names, .] | transpose | map({(.[0]): .[1]}) | add);

def lost_of_csv($old; $new): ($old | table) as $old | ($new | table) as $new |
	if $new[0][:$old[0] | length] != $old[0] then "the columns are now \($new[0] | join(","))"
	else lost($old | rows; $new | rows; ""; false) end;

if $name | endswith(".csv") then lost_of_csv($old; $new) else lost_of_json($old; $new) end
