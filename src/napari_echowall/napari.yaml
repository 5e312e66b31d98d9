name: napari-echowall
display_name: Echowall
visibility: public
categories: [Image Processing, Segmentation, Measurement]
