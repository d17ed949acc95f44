"""The folder of files for a paper."""

from .contents import Report
from .drawing.files import pdf
from .markup import latex

_PREAMBLE = r"""% A preview. Your own paper needs array, booktabs, graphicx and natbib.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{array,booktabs,graphicx,natbib}
\begin{document}
\sloppy
"""


def paper_files(document: Report) -> dict[str, bytes]:
    texts, figures = document.paper(), []
    files: dict[str, bytes] = {}
    for picture in document.all_pictures():
        files[f"figures/{picture.name}.svg"] = picture.svg.encode()
        files[f"figures/{picture.name}.pdf"] = pdf(picture.chart)
        size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
        figures.append(
            f"% Needs \\usepackage{{graphicx}}\n\\begin{{figure*}}[tp]\n\\centering\n"
            f"\\includegraphics[{size}]{{figures/{picture.name}.pdf}}\n"
            f"\\caption{{{latex(picture.chart.caption)}}}\n\\label{{fig:{picture.name}}}\n\\end{{figure*}}\n"
        )
    if figures:
        texts |= {"figures.tex": "\n".join(figures), "scores.csv": document.listing.csv()}
    pieces = ("reproduction", "methods", "results", "ablation", "comparisons", "figures", "appendix")
    body = "".join(f"\\input{{{name}}}\n\\clearpage\n" for name in pieces if f"{name}.tex" in texts)
    if "references.bib" in texts:
        body += "\\bibliographystyle{plainnat}\n\\bibliography{references}\n"
    # LaTeX can keep only so many floats waiting, and a report may have hundreds.
    floats = sum(text.count("}[tp]") for name, text in texts.items() if name.endswith(".tex"))
    preamble = _PREAMBLE.replace("\\begin{document}", f"\\extrafloats{{{floats}}}\n\\begin{{document}}")
    texts["preview.tex"] = f"{preamble}{body}\\end{{document}}\n"
    return files | {name: text.encode() for name, text in texts.items()}
