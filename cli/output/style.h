// SPDX-License-Identifier: GPL-2.0-or-later
// The style sheet of html.c and chart.c.
#pragma once

// clang-format off
#define SFIT_STYLE \
	"body { max-width: 68em; margin: 0 auto; padding: 1em; color: #1d2733; background: #fff;\n" \
	"  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere;\n" \
	"  -webkit-text-size-adjust: 100%; print-color-adjust: exact }\n" \
	"h1 { font-size: 1.6em; margin: .3em 0 }\n" \
	"h2 { font-size: 1.15em; margin: 1.4em 0 .4em; break-after: avoid }\n" \
	"p { margin: .5em 0 }\n" \
	"p.bold, p.good, p.wasteful, p.bad { margin-top: 1.1em; font-weight: bold; break-after: avoid }\n" \
	"p.item { border-left: 3px solid #c9d2dc; padding-left: .7em }\n" \
	"pre { margin: 0; padding: .25em .7em; background: #eef2f6; white-space: pre-wrap }\n" \
	"code { display: inline-block } td code { white-space: nowrap }\n" \
	"small, th, figcaption { color: #566372; font-size: .82em }\n" \
	".bold { font-weight: bold }\n" \
	".good { color: #1a7440 } .wasteful { color: #9a5b00 } .bad { color: #b3261e }\n" \
	\
	".table { overflow-x: auto; margin: .8em 0 }\n" \
	"table { border-collapse: collapse; font-size: .93em; font-variant-numeric: tabular-nums }\n" \
	"th, td { padding: .25em .8em .25em 0; text-align: left; border-bottom: 1px solid #e3e8ee;\n" \
	"  overflow-wrap: normal }\n" \
	"th { vertical-align: bottom }\n" \
	".number { text-align: right }\n" \
	"td.long { overflow-wrap: anywhere; min-width: 6em; max-width: 32em }\n" \
	".bar { width: 10em; height: .8em; fill: #2a6fb0 }\n" \
	".good .bar { fill: #2f9557 } .wasteful .bar { fill: #e39b2d } .bad .bar { fill: #cf3f36 }\n" \
	".track { fill: #e3e8ee }\n" \
	\
	".panels { display: grid; grid-template-columns: 1fr 1fr; column-gap: 2.5em }\n" \
	".panel { min-width: 0 }\n" \
	".tiles { display: grid; grid-template-columns: repeat(3, 1fr); gap: .6em }\n" \
	".tile b { display: block; font-size: 1.3em }\n" \
	"tr, figure, .panel { break-inside: avoid }\n" \
	\
	"figure { margin: .8em 0; padding-left: 4.2em }\n" \
	"figure svg { overflow: visible; font-size: 11px }\n" \
	"figure text { fill: #566372 }\n" \
	"figcaption span { display: inline-block; margin-right: 1.2em }\n" \
	"figcaption svg { margin-right: .4em }\n" \
	".rule { stroke: #e3e8ee }\n" \
	".whole { fill: #b9d2ea } .part { fill: #2a6fb0 }\n" \
	".limit { stroke: #b3261e; stroke-width: 2 }\n" \
	".lower-limit { stroke: #9a5b00; stroke-width: 2; stroke-dasharray: 5 3 }\n" \
	\
	"@media screen and (max-width: 44em) {\n" \
	"  body { font-size: 14px }\n" \
	"  .panels { display: block }\n" \
	"  .tile b { font-size: 1.15em }\n" \
	"  table { font-size: .88em }\n" \
	"  th, td { padding-right: .5em }\n" \
	"  td.long { min-width: 5em }\n" \
	"  .bar { width: 3em }\n" \
	"  td:first-child, th:first-child { position: sticky; left: 0; background: #fff }\n" \
	"  .folded thead { display: none }\n" \
	"  .folded table, .folded tbody { display: block }\n" \
	"  .folded tr { display: flex; flex-wrap: wrap; padding: .5em 0; border-top: 1px solid #c9d2dc }\n" \
	"  .folded td { border: 0; padding-right: 1em; text-align: left }\n" \
	"  .folded td:first-child { width: 100%; font-weight: bold }\n" \
	"  .folded td::before { content: attr(data-heading); display: block; color: #566372;\n" \
	"    font-size: .72em; font-weight: normal }\n" \
	"}\n" \
	"@page { margin: 14mm }\n" \
	"@media print {\n" \
	"  body { font-size: 9pt; padding: 0 }\n" \
	"  .table { overflow: visible }\n" \
	"  table { font-size: .88em }\n" \
	"  figure svg { font-size: 7pt }\n" \
	"}\n"
// clang-format on
