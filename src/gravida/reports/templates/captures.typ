// One page for each annotated capture.
#set page(width: 900pt, height: auto, margin: 16pt, fill: black)
#set text(20pt, white, font: "DejaVu Sans Mono")
#set par(spacing: 0.9em)
#for capture in json(bytes(sys.inputs.data)) {
  pagebreak(weak: true)
  block(strong(capture.title))
  image(bytes(capture.svg), format: "svg", width: 100%)
  for line in capture.lines { block(line) }
  text(14pt, capture.small.join(linebreak()))
}
