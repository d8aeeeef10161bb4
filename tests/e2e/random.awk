# Choices that are the same for the same `seed`. awk's own generator differs between implementations.
function below(n) {
	seed = (seed * 48271) % 2147483647
	return seed % n
}

function one_of(choices,    list) {
	return list[1 + below(split(choices, list, "|"))]
}

function maybe(percent, option, choices) {
	return below(100) < percent ? " " option one_of(choices) : ""
}
