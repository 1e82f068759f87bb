"""The user's labels: vector layers, COCO, DOTA, YOLO and Pascal VOC, read into one form.

Positions are in the image file's own pixels: x runs right and y down, from its top left corner.
"""
