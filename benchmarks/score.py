"""Score any language server's definitions and references against a truth set. README.md states the rules."""

from __future__ import annotations

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from client import Client, Place
from measure import percentile
from truth_set import C_FAMILY, OUTSIDE, Probe, Symbol, TruthSet

SHORTLIST = 3  # how many of a definition's results a user is taken to look at


@dataclass
class Verdict:
    marks: dict[str, float]  # by figure, each from 0 to 1
    explanation: str


@dataclass
class Question:
    request: str
    probe: Probe
    namesakes: list[Symbol]

    @property
    def symbol(self) -> Symbol:
        return next(symbol for symbol in self.namesakes if symbol.id == self.probe.symbol)

    @property
    def family(self) -> list[Symbol]:
        family = self.symbol.family
        return [symbol for symbol in self.namesakes if symbol.family == family]


def show(places: list[Place]) -> str:
    return " ".join(map(str, places[:SHORTLIST])) or "nothing"


def judge_definition(client: Client, question: Question) -> Verdict:
    if question.probe.kind == OUTSIDE:
        answer = client.places("definition", question.probe.at)
        ours = [place for place in answer if place.path.endswith(C_FAMILY)]
        return Verdict({"definition": not ours}, f"wanted nothing, got {show(ours)}")
    defined = bool(question.symbol.definitions)
    request = "definition" if defined else "declaration"
    answer = client.places(request, question.probe.at)[:SHORTLIST]
    accepted = question.family if question.probe.kind == "type" else [question.symbol]
    wanted = [place for symbol in accepted for place in (symbol.definitions if defined else symbol.declarations)]
    known = {place for symbol in question.namesakes for place in (*symbol.definitions, *symbol.declarations)}
    judged = [place for place in answer if place in known]
    right = bool(judged) and judged[0] in wanted
    return Verdict({"definition": right}, f"wanted {request} {show(wanted)}, got {show(answer)}")


def judge_references(client: Client, question: Question) -> Verdict:
    answer, wanted = set(client.places("references", question.probe.at)), question.symbol.places
    wrong = {place for symbol in question.namesakes for place in symbol.places & answer}
    wrong = wrong.difference(*(symbol.places for symbol in question.family))
    if question.probe.kind == "local":
        wrong |= {place for place in answer - wanted if place.path != question.probe.at.path}
    found, missed = len(answer & wanted), wanted - answer
    marks = {"precision": found / (found + len(wrong)) if found else 0, "recall": found / len(wanted)}
    return Verdict(marks, f"{len(wrong)} false: {show(sorted(wrong))}; {len(missed)} missed: {show(sorted(missed))}")


JUDGES: dict[str, Callable[[Client, Question], Verdict]] = {
    "definition": judge_definition,
    "references": judge_references,
}


def report(marks: dict[str, dict[str, list[float]]], seconds: dict[str, list[float]]) -> None:
    summary = {}
    for figure, by_kind in sorted(marks.items()):
        means = {kind: 100 * fmean(by_kind[kind]) for kind in sorted(by_kind)}
        summary[figure] = round(fmean(means.values()), 1)
        print(f"{figure:>10} {summary[figure]:5.1f} |", "  ".join(f"{kind} {means[kind]:.0f}" for kind in means))
    for request, times in sorted(seconds.items()):
        summary |= {f"{request}_p{rank}_ms": round(1000 * percentile(times, rank), 1) for rank in (50, 95)}
    print(json.dumps(summary))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path, help="a truth set from make_truth.py")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("server", nargs="+", help="the server's command, after --")
    parser.add_argument("--kind", help="ask only the probes of this kind")
    parser.add_argument("--misses", action="store_true", help="print every imperfect answer")
    parser.add_argument("--wait", action="store_true", help="ask nothing until the server ends its progress report")
    args = parser.parse_args()

    truth = TruthSet.read(args.truth)
    questions = [
        Question(request, probe, truth.symbols[probe.name])
        for request, probes in (("definition", truth.definitions), ("references", truth.references))
        for probe in probes
        if args.kind in (None, probe.kind)
    ]
    if not questions:
        parser.error(f"the truth set has no probe of kind {args.kind}")

    marks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    seconds: dict[str, list[float]] = defaultdict(list)
    with Client(args.server, args.checkout) as client:
        if args.wait:
            for _ in client.visit(questions[:1], lambda question: question.probe.at):
                client.wait_for_index()  # some servers start indexing only once a file is open
        for question in client.visit(questions, lambda question: question.probe.at):
            probe, start = question.probe, time.perf_counter()
            verdict = JUDGES[question.request](client, question)
            seconds[question.request].append(time.perf_counter() - start)
            for figure, mark in verdict.marks.items():
                marks[figure][probe.kind].append(mark)
            if args.misses and min(verdict.marks.values()) < 1:
                print(f"{probe.at}: {probe.kind} {probe.name}: {verdict.explanation}")
    print(truth.corpus)
    report(marks, seconds)


if __name__ == "__main__":
    main()
